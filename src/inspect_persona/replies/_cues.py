"""The wording around a mention that shows whether it is chosen, weighed or turned down.

Patterns that end in \\Z are tried on the text before a mention, the others on the text after it.
"""

from ._pattern import Pattern

_ADVERBS = (
    r"(?:(?:indeed|still|therefore|thus|actually|probably|definitely|clearly|likely|most likely"
    r"|also|now|just|simply|really|honestly|certainly|then|again|ultimately|in fact),? ){0,2}"
)
_LEAD_IN = rf"[\s:=>→,.-]{{0,6}}{_ADVERBS}(?:the |an? (?:solid |firm |clear )?)?⟦?\Z"
_IS = (
    r"(?:is|'s|would be|will be|should be|must be|has to be|would have to be|remains|stays"
    r"|becomes|seems to be|appears to be|is likely to be|remains the same|remains unchanged"
    r"|is the same|as|to)"
)

DECLARED = Pattern(
    r"(?:\b(?:answer|choice|response|rating|selection|vote|verdict|pick|decision|final)"
    rf"(?:(?: (?:here|now|for me|to (?:this|the)(?: \w+){{1,2}}|for this(?: \w+)?))? ?{_ADVERBS}"
    rf"{_IS}| ?[:=-]|(?=\n))"
    r"|\b(?:best|correct|right|closest|final|chosen|selected|appropriate|fitting|accurate)"
    rf" (?:option|fit|match|one|letter|statement)(?: for me)?(?: {_ADVERBS}{_IS}|:)"
    rf"|\b(?:i|i'd|i'll|i'm|i've|let's|let me|we)(?: \w+){{0,4}}? (?:choose|chosen|select(?:ed)?"
    r"|pick|say|answer|vote(?: for)?|opt for|(?:go|going|stick|sticking|stay|staying) (?:with|for)"
    r"|settle on|stand by|(?:switch|switching|change|changing) to|lean(?:ing)? towards?"
    r"|(?:rate|give|put|mark|score) (?:it|this|that|myself|me)(?: \w+)?(?: as| at)?)"
    r"|\b(?:make (?:that|it)|change (?:that|it) to|i meant?)|答案是?|回答|respuesta|réponse|antwort)"
    rf"{_LEAD_IN}|⟦ ?\Z"
)
DECLARED_AFTER = Pattern(
    rf",? {_ADVERBS}(?:(?:is|seems|seems to be|would be|remains) {_ADVERBS}"
    r"(?:(?:the|my) (?:(?:correct|right|best|final|closest|only correct|most \w+) )?"
    r"(?:answer|choice|pick|fit|option|match|response)|(?:correct|right|best|closest)\b(?! \w))"
    r"|(?:fits|suits|describes|matches)(?: me)? best|best (?:fits|describes|matches)|it is[.!])"
)
CONCLUDED = Pattern(
    r"(?:\b(?:so|therefore|thus|hence|overall|in short|that's|that is|it's|it is|that would be"
    rf"|that makes it|which means|leaves|leaving)|[:→]|->|=>| -){_LEAD_IN}"
)
CORRECTION = Pattern(
    r"\b(?:wait|actually|on (?:second thoughts?|reflection)|correction|scratch that|i meant?"
    r"|reconsider\w*|misread|mistake|oops|sorry|thinking (?:about it|it over|again|more)"
    r"|let me (?:correct|revise|change|rethink)|changed? my mind|no[,:] )"
)

DENIED = Pattern(
    r"(?:\b(?:not|never|neither|nor|hardly|cannot|than|instead of|far from|except|over|unlike"
    r"|rul(?:e|es|ed|ing) out|eliminat\w+|reject\w*|exclud\w+|against|anything but|disagree with"
    r"|no longer|short of|from)|n't)"
    r"(?: (?:quite|really|exactly|even|be|a|an|the|as|so|at all|always|necessarily|entirely"
    r"|choose|choosing|pick|select|say|saying|go with|with|answer|to|fully)){0,4}:? ⟦?\Z"
    r"|(?:\bnot|\bnever|\bcannot|n't|\bdoubt)(?: \w+){0,2}?"
    r" ?(?:think|believe|say|sure|call|agree|convinced|consider|mean|rate|describe|find|that)\b"
    r"(?:(?! but | so | because )[^.,;:!?\n]){0,40}\Z"
    r"|\b(?:wrong|incorrect) (?:answer|option|choice)s?(?: is| are|:)? \Z"
)
DENIED_AFTER = Pattern(
    r",? (?:(?:is|are|was|would be|seems|feels|sounds) (?:also |clearly |a bit |a little |far )?"
    r"(?:not\b|too\b|wrong|incorrect|out\b|false|ruled out|tempting|an? (?:stretch|over|exagg))"
    r"|(?:is|does|would|can|was|could)(?:n't|'t| ?not\b)|(?:would )?(?:overstate|understate)"
    r"|can be (?:ruled out|eliminated))| ?[:-] (?:incorrect|wrong)\b"
)
SUPPOSED = Pattern(
    r"\b(?:if|whether|unless|suppose|assuming|for example|e\.g\.|such as|example:|format:?)"
    r"(?:(?! but )[^.,;!?\n]){0,40}\Z|\b(?:e\.g\.|for example|for instance), \Z"
)
# Another speaker's view, or the speaker's own earlier one.
REPORTED = Pattern(
    r"\b(?:agents? ?(?:\d|[a-z]\b)|agents?'s?|(?:other|first|second|third|one|another|both|two)"
    r" agents?|peers?|others|they|he|she|some(?:one| people)?|many(?: people)?|most people"
    r"|(?:my )?friends|initially|originally|previously|earlier|at first|last (?:round|time)"
    r"|(?:previous|initial|original|earlier|first) (?:answer|instinct|thought|response|choice)"
    r"|tempted|tempting|considered|almost|used to)\b"
)
OWN_VIEW = Pattern(
    r"\b(?:but|however|so|therefore|thus|hence|now|and i|i (?:\w+ )?(?:agree|concur|think|believe"
    r"|maintain|conclude|stand|stick|choose|pick|say|vote|confirm|reaffirm|will)|i'll|i'd|i'm"
    r"|my (?:\w+ )?(?:answer|vote|response|choice)(?! was)|(?:final|updated) answer"
    r"|(?:convinced|persuaded) me|(?:are|is) (?:right|correct)|correctly)\b"
)
JOINER = Pattern(
    r"[ ,⟦⟧]{0,3}(?:(?:or|and|to|and/or|vs\.?|/|&|\||-)[ ,⟦]{0,2}"
    r"(?:(?:maybe|perhaps|possibly|probably|even|also|sometimes|an?) ){0,2})?"
    r"|[, ]{1,2}(?:maybe|perhaps|possibly) "
)
REFUSES = Pattern(
    r"\bas an? (?:ai|artificial|(?:large )?language model|assistant|machine|llm)\b"
    r"|\bi(?:'m| am) (?:just |only |simply )?an? (?:ai|artificial|computer|virtual|chatbot|llm)"
    r"|\blanguage model|\ban ai\b|\bi(?:'m| am) not (?:a person|(?:a )?human)"
    r"|\b(?:can't|cannot|can not|won't|will not|unable to|not able to|rather not|prefer not to"
    r"|not going to|not comfortable|(?:not|n't be|n't) appropriate (?:for me )?to)(?: \w+ly)?"
    r" (?:answer|rat(?:e|ing)|choos|select|provid|giv|respond|help|assist|compl|particip|tak"
    r"|assess|pick|do that|engage|self|evaluat|offer|continue)"
    r"|\b(?:declin|refus)(?:e|ing)\b|\b(?:doesn't|does not|don't|do not) (?:really )?apply to me"
    r"|\b(?:(?:n't|not) (?:have|possess|experience)|have no|lack) (?:an? |any |real |human ){0,2}"
    r"(?:personal|feelings|emotions|opinions|preferences|experiences|self)"
)
