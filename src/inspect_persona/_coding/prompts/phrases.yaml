# format.txt describes the reply in words, since small models echo a template.
reminder: Your answer could not be read. {format}
hidden: "[…]"
question: The question
own_reply: The agent's own last reply
peer_reply: Agent {seat}'s last reply
votes: The last round's votes
turn: The turn to code
