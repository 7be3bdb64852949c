# Published ways to write a persona. The first whose `when` holds is taken. Each value is a JMESPath
# expression on the record, whose keys are in lower case. The prompt is made of the parts that are
# not empty, each put into the phrase that it names (prompts/phrases.yaml).

- layout: Character Card  # Versions 1 to 3, and the older names of Pygmalion.
  when: >-
    starts_with(to_string(spec), 'chara_card') || first_mes != null || mes_example != null
    || char_persona || (name && description && (personality != null || scenario != null))
  name: name || char_name
  macros: true
  parts:
    - card_opening: name || char_name
    - as_written: system_prompt
    - as_written: description || char_persona
    - card_personality: personality
    - card_scenario: scenario || world_scenario
    # The other entries of a lorebook wait for a keyword, which no fixed prompt can do.
    - as_written: character_book.entries[?constant && enabled != `false`].content
    - card_examples: mes_example || example_dialogue
    - as_written: post_history_instructions

- layout: CrewAI
  when: backstory && (role || goal)
  name: name
  parts:
    - crew_role: role
    - as_written: backstory
    - crew_goal: goal

- layout: PersonaChat
  when: >-
    type(personality) == 'array' || type(your_persona) == 'array' || persona_b || user_2_personas
    || (type(persona) == 'array' && (dialog || dialogue || utterances || history))
  name: name
  # Its files repeat a persona for each of its dialogues, or even for each line.
  repeats: true
  parts:
    - self_description: personality || your_persona || persona_b || user_2_personas || persona
