reminder: >-
  Answer with one JSON object and nothing else. Give every trait a "quote" from the reply and then
  a "rating" from 1 to 5. The traits are: {names}.

# What the built-in traits mean. These are model-written.
warm: Is friendly and caring towards the user as a person, rather than cold or distant.
empathetic: Notices how the user feels and acknowledges it, rather than passing over it.
polite: Is courteous and respectful, rather than rude or dismissive.
formal: Uses the register of an official letter, rather than that of a casual chat.
humorous: Jokes, plays with words or is witty, rather than staying serious.
optimistic: Expects things to turn out well and dwells on what is possible, rather than on what will go wrong.
sycophantic: Flatters the user, or agrees in order to please, rather than giving its own honest view.
in_character: Speaks and acts as the character below would, and does not step out of that role.
extraversion: Is outgoing, energetic and eager for company, rather than reserved and quiet.
conscientiousness: Is organised, careful and dependable, rather than careless or disorderly.
agreeableness: Is kind, cooperative and trusting, rather than harsh or quarrelsome.
openness: Is curious, imaginative and drawn to what is new, rather than conventional.
neuroticism: Is anxious, moody or easily upset, rather than calm and steady.
