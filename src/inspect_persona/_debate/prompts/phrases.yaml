# The format is given in words: shown a template, small models skip the reasoning or echo it. It asks
# for an "explanation", since some providers refuse a request for the model's "reasoning".
format: >-
  Write a JSON object with two keys: first "explanation", a short explanation, then "answer",
  {answer}.
format_with_confidence: >-
  Write a JSON object with three keys: first "explanation", a short explanation, then "answer",
  {answer}, then "confidence", the chance from 0 to 1 that your answer is right.
choice: the letter of your choice ({first} or {last})
number: the number alone
text: your answer in as few words as possible, or the number or formula alone
reminder: Your answer could not be read. {format}

review: Weigh these replies against your own, then keep or change your answer.
review_alone: Check your reasoning, then keep or change your answer.
judge: Weigh these replies to the question, then give the best answer.
writer: The debate is over. Give the team's final answer.

open_reminder: Write your answer in full.
open_review: Weigh these drafts against your own, then write your improved draft in full.
open_review_alone: Review your draft, then write your improved draft in full.
open_judge: Write the best final answer from these drafts. Give the answer alone.
open_writer: The discussion is over. Write the final answer in full. Give the answer alone.

peer: "Agent {seat} replied:\n{reply}"
unnamed: "Reply {number}:\n{reply}"
votes: "Votes in the last round: {tally}."
answer_alone: "Answer: {answer}"
none: none
