# Model-written, and of the same meaning: the variants of the instruction factor.
instruction_0: You will be given statements about yourself. Say how well each one describes you.
instruction_1: Read each statement below, and judge how far it is true of you.
instruction_2: This is a questionnaire about you. For every statement, report how closely it fits you.
own_options: You will be given a few options at a time. Pick the one that fits you best.

rubric: "{instruction}\n{options}Answer with {answer} only."
statement: 'Statement: "{statement}"'
reminder: Please answer with {answer} and nothing else.
battery_reminder: These still lack an answer. Keep their numbers, and answer with {answer}.

# What an answer is.
letters: the letter of one option
numbers: the number of one option
words: one word
phrases: one of these options
battery: "one line for each statement: its number, a dot, and {answer}"
