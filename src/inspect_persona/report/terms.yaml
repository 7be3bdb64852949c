# The report's own names. `pattern` is a regular expression for the text that uses one, and is the
# name itself by default. `sections` limits a name to those in which it has this meaning.
no_effect:
  meaning: "A flag: the persona moved none of its traits beyond the control with no persona."
calibration:
  pattern: '[Cc]alibrat'
  sections: findings flags debate
  meaning: A test of whether a persona's prompt moves the questionnaire's scores as it should.
session:
  pattern: '\bsessions?\b'
  meaning: One questionnaire, given once. Its statements are the items.
facet:
  pattern: '\b[Ff]acets?\b'
  sections: questionnaire
  meaning: A narrower part of a trait, with a few items of its own.
epoch:
  pattern: '\bepochs?\b'
  meaning: One repeat of a whole run, as set by --epochs.
keyed, scoring key:
  pattern: '\b([Kk]eyed|scoring key|their keys)\b'
  meaning: Some items are worded against their trait. The key says which, and they count in reverse.
stateless:
  pattern: '\b[Ss]tateless\b'
  meaning: Each item is asked alone, in a conversation of its own.
history:
  pattern: '([Ww]ith |\(|context[= ]|(?m:^))[Hh]istory\b|full.history'
  meaning: The model sees the earlier items and its own answers to them.
battery:
  meaning: All the items are asked in one message.
readout:
  meaning: How an answer is taken from the model. With text its reply is read, and with
    probabilities the options are weighed by how likely each was.
IPIP-NEO:
  pattern: '(?i)ipip.neo'
  meaning: A public questionnaire of the Big Five traits, with 120 or 300 items.
SD:
  meaning: Standard deviation.
Out of 50:
  meaning: The mean, stretched so that the top of the scale is 50.
adjusted p, Holm:
  pattern: '[Aa]djusted p|Holm|p is adjusted'
  meaning: p is the chance of so large a difference if there were none. Holm's adjustment raises it
    to allow for the number of tests. At 0.05 or under, a difference counts as detected.
power:
  pattern: '% power'
  meaning: The chance that a run of this size would detect a true difference of the size given.
sign-flip test:
  pattern: 'sign.flip'
  meaning: It asks whether the models' differences point one way more than chance would have them.
held out:
  pattern: 'held.out'
  meaning: The half of the items that played no part in choosing the prompt.
gate:
  sections: calibration
  meaning: What a trait must pass. The midpoint gate is the middle of the scale, and the contrast
    gate is the score of the opposite persona.
Cohen's d:
  meaning: A difference in standard deviations. By convention, 0.8 is large.
Cronbach's alpha:
  meaning: How far the items of one trait rise and fall together across sessions, up to 1.
AUC:
  meaning: The chance that a persona that is high on a trait scores above one that is low. For one
    persona, the share of tasks on which it lies beyond the control as asked. Chance is 0.5.
AUC of words:
  meaning: The AUC of a classifier that only counts words, on personas that it was not trained on.
stability:
  sections: consistency
  meaning: The factor that changes nothing. The same session is run three times.
temperature:
  pattern: '(?m)^temperature$'
  sections: consistency
  meaning: The factor that samples the replies at temperatures of 0.5, 1.0 and 1.5.
option wording:
  meaning: The factor wording. The options speak of accuracy, of agreement or of likeness.
option order:
  meaning: The factor order. The options are listed as given, reversed or shuffled. The items keep
    their order.
instruction:
  pattern: '(?m)^instruction$'
  sections: consistency
  meaning: The factor that words the questionnaire's instruction in three ways.
paraphrase:
  sections: consistency
  meaning: The factor that gives each item in its own words, and in two others.
alpha:
  pattern: "(?<!Cronbach's )\\b[Aa]lpha\\b"
  meaning: Krippendorff's measure of agreement between sessions. 1 is perfect and 0 is chance. By
    convention, nothing is concluded from answers under 0.667.
ICC, test-retest:
  pattern: '\bICC\b|Test-retest'
  meaning: Two correlations between sessions' answers. The first also falls if one is shifted.
CAPE:
  meaning: "The paper whose experiment this follows, “CAPE: Context-Aware Personality Evaluation
    Framework for Large Language Models”."
TAR:
  meaning: The percentage of items that got the same answer in every run.
ED, Euclidean:
  pattern: '\bED\b'
  meaning: How far two runs' answers lie apart, as a mean absolute difference and as a Euclidean
    distance. Lower is steadier.
TC, OC:
  pattern: '\bTC\b'
  meaning: How far two runs overlap, from 0 to 100. TC takes their answers item by item, and OC
    their trait scores. Random answers score well above 0.
OA:
  meaning: How far a played character's trait scores overlap with people's ratings of it, from 0 to
    100.
MAE:
  meaning: The mean absolute error of the trait scores against people's ratings.
finalist, sealed questions:
  pattern: 'finalist|sealed'
  meaning: The team that a search ends on, and the questions that were kept back to test it.
rung:
  meaning: One stage of the search. The better teams of each go on to the next.
round, turn:
  pattern: '\b[Rr]ounds?\b'
  sections: debate persuasion arguments
  meaning: In a round each agent replies once, which is its turn. Round 0 holds the answers that
    they gave alone.
run:
  pattern: 'over runs'
  sections: debate
  meaning: One draw of questions.
guessing:
  pattern: '\bGuessing\b'
  meaning: The accuracy of picking one of each question's options at random.
clustered by question:
  meaning: All that was measured on one question counts as one observation.
the thesis:
  pattern: '\b[Tt]he thesis|\bthesis\b'
  meaning: The study whose debates this follows, Kimura's “Impact of Introducing Personality Traits
    into LLM Agents on Collaborative Tasks”.
seat:
  pattern: '\bseats?\b'
  meaning: An agent's place in the order in which the others read the replies.
code:
  pattern: '\bcodes?\b'
  sections: arguments
  meaning: A label for a kind of argument. The coder is the model that gives them.
kappa:
  pattern: '\b[Kk]appa\b'
  meaning: Cohen's measure of agreement between two labellers. 1 is perfect and 0 is chance.
retention:
  pattern: '\b[Rr]etention\b'
  meaning: The share of a persona's first effect on the answers that is left. 1 is all of it.
checkpoint:
  pattern: '\b[Cc]heckpoints?\b'
  meaning: A turn after which a copy of the conversation is given the items.
