# All of these prompts are model-written, and none holds a marker adjective or an instrument's item.
# No task in writing.txt is about the writer, so that a trait has to show in the manner.
choice_instruction: You will be given a situation and two actions. Pick the one you would take.
with_length: "{prompt} Write about 100 words."
empty_reminder: Your reply was empty. Please write it now.
