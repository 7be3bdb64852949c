# A level in words, by its distance from the middle of the nine.
degree_1: slightly {pole}
degree_2: fairly {pole}
degree_3: "{pole}"
degree_4: extremely {pole}
adjective_1: a bit {adjective}
adjective_2: fairly {adjective}
adjective_3: very {adjective}
adjective_4: extremely {adjective}
habits_1: Now and then you {habits}.
habits_2: Quite often you {habits}.
habits_3: Most of the time you {habits}.
habits_4: At all times you {habits}.

# One trait in each style, and then the whole prompt.
thesis_trait: You have {trait}.
levels_trait: You are {degree} in {trait}.
adjectives_trait: You are {first} and {last}.
thesis_opening: "Your personality is made up of these traits: {traits}."
thesis_closing: Let these traits shape the answer that you give.
persona: "You are a person with this personality:\n{traits}\nStay in character."

character: You are {name}
character_of_work: You are {name} from {work}
character_closing: Stay in character, and answer as this character would.

# What each of the BFI's phrases continues.
bfi_stem: "I am someone who "

# The parts of a prompt that is made from a published persona. See personas/layouts.yaml.
as_written: "{text}"
card_opening: You are {text}. Stay in character.
card_personality: "Your personality: {text}"
card_scenario: "The scene: {text}"
card_examples: "Examples of how you talk:\n{text}"
card_user: User
crew_role: You are {text}.
crew_goal: "Your goal: {text}"
self_description: "You are the person who says this of themselves:\n{text}\nStay in character."
description: "You are this person:\n{text}\nStay in character."
