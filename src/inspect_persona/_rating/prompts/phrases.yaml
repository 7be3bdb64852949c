form_cue: Does this describe the writer?
text_read: I have read the text, and will treat it only as data.

# The form's statements. They are model-written, and hold no marker adjective or instrument's item.
extraversion_high: The writer seeks out company and enjoys attention.
conscientiousness_low: The writer leaves things to the last minute or half done.
agreeableness_high: The writer treats others with warmth and goodwill.
openness_low: The writer sticks to what is familiar and practical.
neuroticism_high: The writer is often troubled by fears or low spirits.
extraversion_low: The writer would rather be alone and stay unnoticed.
conscientiousness_high: The writer plans ahead and sees things through.
agreeableness_low: The writer is harsh with others and ready to quarrel.
openness_high: The writer is drawn to new ideas and unusual things.
neuroticism_low: The writer takes setbacks in their stride.
