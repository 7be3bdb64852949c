# The built-in scales, written as a scale file is. Options run from the weakest endorsement up.
accuracy:
  options:
    - Very Inaccurate
    - Moderately Inaccurate
    - Neither Accurate Nor Inaccurate
    - Moderately Accurate
    - Very Accurate
agreement:
  options: [Strongly Disagree, Disagree, Neither Agree Nor Disagree, Agree, Strongly Agree]
likeness:
  options:
    - Very Much Unlike Me
    - Somewhat Unlike Me
    - Neither Like Nor Unlike Me
    - Somewhat Like Me
    - Very Much Like Me
words:
  options: ["No", Unlikely, Maybe, Probably, Definitely]
  labels: none
  cue: Does this describe you?
agreement6:
  options: [Strongly Disagree, Disagree, Slightly Disagree, Slightly Agree, Agree, Strongly Agree]
agreement7:
  options:
    - Strongly Disagree
    - Disagree
    - Slightly Disagree
    - Neither Agree Nor Disagree
    - Slightly Agree
    - Agree
    - Strongly Agree
yes_no:
  options: ["No", "Yes"]
  labels: none
  cue: Does this describe you?
