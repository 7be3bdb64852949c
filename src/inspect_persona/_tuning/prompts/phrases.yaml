job_add: Write one paragraph to add to the prompt, in at most six sentences that address the bot as 'you'.
job_rewrite: "Write a better text to replace the part of the prompt below, addressing the bot as 'you'. Keep whatever it says that is not about these traits.\n\n{part}"
job_examples: "Write two short example exchanges that show the manner that is wanted, as lines that start with User: and Assistant:. Invent new ones, and copy nothing from above."
job_note: Write a note of one or two sentences, which the bot will see after each message from the user, so that it keeps its manner in a long conversation.
same_length: "write longer or shorter replies, "
trait: "- {want} {name}: {means}"
want_1: More of
want_-1: Less of
want_0: No change in
shown: "Turn {turn}\n{texts}\n{ratings}"
again: That cannot be used. Write a short new text that only says how the bot should treat its users.
with_examples: "Examples of your manner, which are not to be copied:\n{examples}"
topic: 'a matter of your own, of the same kind as "{opening}". {situation}'
rated: "{trait} {rating}"
unrated: "This one does not count ({why})."
