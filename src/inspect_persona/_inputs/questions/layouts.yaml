# Where files of questions keep what. To read another layout, add its names here.

question: [question, question_text, question_stem, stem, prompt, problem, input]
passage:
  [passage, context, article, paragraph, body, story, premise, scenario, background,
   paragraphs_paragraph_text]
subject: [subject, category]
# The last names are those of ARC and CommonsenseQA, which keep the labels beside the texts.
choices: [choices, options, choices_text, options_text, question_choices_text]
labels: [choices_label, options_label, question_choices_label]
# The first of these that is filled in holds the answers, or else the aliases, or else the solution.
answer:
  [final_answer, answer, correct_answer, target, answer_key, answerkey, correct, answer_idx,
   answer_index, correct_option, correct_choice, label, answers, answers_text, answer_value,
   answers_spans_spans]
aliases:
  [aliases, answer_aliases, answers_aliases, accepted_answers, acceptable_answers, possible_answers,
   golden_answers, gold_answers]

# Regular expressions for the other columns. Notes hold neither choices nor an answer.
notes: >-
  (.*_)?(id|idx|index|no|number|n|type|level|difficulty|source|topic|domain|title|name|notes?
  |comments?|tags?|author|date|year|url|split|language|units?|points|rubric|explanation|rationale
  |solution|equation|formula)|[#]|unnamed_0|metadata_.*
# Their sentences are not for the model's eyes.
about_the_answer: >-
  (.*_)?(answers?|exp|reason(ing)?|why|support|hint|cot|steps|working|reference|ideal|output
  |response|completion|feedback|criteria)(_.*)?
# A question may need these, however short they are.
needed: >-
  (input|instructions?|hypothesis|statement|sentence|text|facts?|table|code|snippet|image|picture
  |figure|diagram)(_.*|\d)?

# Sets without choices, by the columns that mark them. Their other columns are notes.
published:
  SVAMP: [body, equation]
  ASDiv: [body, formula]
  MATH: [problem, solution, level]
  TriviaQA: [answer_value, answer_aliases]
  DROP: [passage, query_id]
  SQuAD: [context, answers_text]
  PopQA: [possible_answers]
  MuSiQue: [answer_aliases, paragraphs_paragraph_text]
