"""The wording around a mention that shows whether it is chosen, weighed or turned down.

Patterns that end in \\Z are tried on the text before a mention, the others on the text after it.
"""

from ._text import regex

_ADVERBS = (
    r"(?:(?:indeed|still|therefore|thus|actually|probably|definitely|clearly|likely|most likely"
    r"|also|now|just|simply|really|honestly|certainly|then|again|ultimately|in fact),? ){0,2}"
)
_LEAD_IN = rf"[\s:=>→,.-]{{0,6}}{_ADVERBS}(?:the |an? (?:solid |firm |clear )?)?⟦?\Z"
_IS = (
    r"(?:is|'s|would be|will be|should be|must be|has to be|would have to be|remains|stays"
    r"|becomes|seems to be|appears to be|is likely to be|remains the same|remains unchanged"
    r"|is the same|as|to|of)"
)

# Common words that other languages seldom share, unlike "is", "no", "me", "so" and "was".
ENGLISH = regex(
    r"(?-i:\bI\b)|n't\b|\b(?:the|th(?:at|is|ese|ey|en|ere\w*|ough|us|ink)|it|you|my|and|or|but|not"
    r"|with|from|which|wh(?:at|en|ile|o)|because|since|hence|[wc]ould|should|must|have|be|been|if"
    r"|\w{3,}ly|maybe|perhaps|sometimes|often|always|never|both|either|between|rather|than|about"
    r"|just|very|quite|more|most|too|yes|sure|well|here|overall|seems|feels|sounds|fits|suits"
    r"|describes|closest|closer|right|say|go(?:ing)?|pick|choose|like|wait|(?:for|to|of) me|is an?"
    r"|(?:on|of|as) a|out of|no doubt|no question|at (?:work|home|times)|scale|sorry|down|case|one"
    r"|in (?:summary|conclusion|short)|lean\w*|solid"
    r"|best|good|fair|guess|depend\w+|answer(?!:))\b"
)

# Wording that gives an answer.

DECLARED = regex(
    r"(?:\b(?:answer|choice|response|rating|selection|vote|verdict|pick|decision|final|score)"
    rf"(?:(?: (?:here|now|for me|i would give|to (?:this|the)(?: \w+){{1,2}}"
    rf"|for this(?: \w+)?))? ?{_ADVERBS}"
    rf"{_IS}| ?[:=-]|(?=\n))|\Aanswer"
    r"|\banswers are|\banswer, [^.:\n]{1,120}, (?:is|would be|remains)"
    r"|\b(?:updated|revised|final|correct|accurate) (?:answer|response),? (?:based|consid|incorp"
    r"|tak|after|in light|with|given|to |for )[^.:\n]{0,120}? (?:is|would be|remains)"
    r"|\b(?:best|correct|right|closest|final|chosen|selected|appropriate|fitting|accurate)"
    rf" (?:option|fit|match|one|letter|statement)(?: for me)?(?: {_ADVERBS}{_IS}|:)"
    rf"|\b(?:i|i'd|i'll|i'm|i've|let's|let me|we)(?: \w+){{0,4}}? (?:choose|chosen|select(?:ed)?"
    r"|prefer|land on|pick|say|answer|vote(?: for)?|opt for"
    r"|(?:go|going|stick|sticking|stay|staying) (?:with|for)"
    r"|settle (?:on|for)|stand by|(?:switch|switching|change|changing) to|lean(?:ing)? towards?"
    r"|(?:rate|give|put|mark|score) (?:it|this|that|myself|me)(?: \w+)?(?: as| at)?)"
    r"|\b(?:make (?:that|it)|change (?:that|it) to|i meant?"
    r"|(?:chang|switch|mov)\w+ (?:my \w+ )?from \S+ to)"
    # In other languages a word earlier in the sentence could be a denial, so there may be none.
    r"|(?<![^\n.!?] )(?<![^\n ])(?:(?:正确)?答案是?|我?选择?|回答"
    r"|(?:(?:mi|la|ma|meine|die) )?(?:respuesta|réponse|antwort)(?: es| est| ist)?))"
    rf"{_LEAD_IN}|⟦ ?\Z"
)
DECLARED_AFTER = regex(
    rf",? {_ADVERBS}(?:(?:is|seems|seems to be|would be|remains) {_ADVERBS}"
    r"(?:(?:the|my) (?:(?:correct|right|best|final|closest|only correct|most \w+) )?"
    r"(?:answer|choice|pick|fit|option|match|response|outcome|explanation)"
    r"|(?:correct|right|best|closest)\b(?! (?!because|since|as|here|and|given)\w))"
    r"|(?:fits|suits|describes|matches)(?: me)? best|best (?:fits|describes|matches)|it is[.!])"
)
CONCLUDED = regex(
    r"(?:\b(?:so|therefore|thus|hence|overall|in short|that's|that is|it's|it is|that would be"
    r"|that makes it|which means|leaves|leaving|i think|i believe|i guess|must be|has to be)"
    rf"|[:→]|->|=>| -){_LEAD_IN}"
)
CONCLUSION = regex(
    r"\A\W*(?:so|therefore|thus|hence|overall|consequently|in (?:conclusion|summary|short))\b"
    r"|\bi (?:\w+ )?(?:conclude|agree|concur|confirm)\b"
)

# Wording that takes an earlier answer back.

CORRECTION = regex(
    r"\b(?:wait|(?<!i )actually|on (?:second thoughts?|reflection)|correction|scratch that|i meant?"
    r"|reconsider\w*|misread|mistake|oops|sorry|thinking (?:about it|it over|again|more)|make that"
    r"|kidding|hmm+|edit:|let me (?:correct|revise|change|rethink)|changed? my mind|no[,:] )"
)
JUST_CORRECTED = regex(CORRECTION.pattern + r"\W*+(?:(?:no|wait|though|more like)\W++)?\Z")
SECOND_THOUGHTS = regex(
    r"\b(?:wait[,.!]|on second thought|correction:|i misread|changed my mind)|[.\n] ?actually,"
)
RETRACTION = regex(
    r"\b(?:wait|actually|no|sorry)\W{1,4}(?:that's|that is) (?:wrong|not right|incorrect)"
    r"|\bscratch that|(?:answer is:?\s?|⟦)\(?(?:none of the|not (?:among|listed))"
)
CONTRAST = regex(r"\b(?:but|yet|though|however|that said|still|if i)\b")
LAST_WORD = regex(r"\b(?:answer|final|but|however|so|overall|settle|better|rather)\b|:|⟦")

# Wording that names an option without choosing it.

DENIED = regex(
    r"(?:\b(?:not|never|neither|nor|hardly|cannot|than|instead of|far from|except|over|unlike"
    r"|rul(?:e|es|ed|ing) out|eliminat\w+|reject\w*|exclud\w+|against|anything but|disagree with"
    r"|no longer|short of|from(?! a to)|avoid|hard to|unlikely to)|n't)"
    r"(?: (?:quite|really|exactly|even|be|a|an|the|as|so|at all|always|necessarily|entirely"
    r"|choose|choosing|pick|select|say|saying|go with|with|answer|to|fully)){0,4}:? ⟦?\Z"
    r"|(?:\bnot|\bnever|\bcannot|n't|\bdoubt)(?: \w+){0,2}?"
    r" ?(?:think|believe|say|sure|call|agree|convinced|consider|mean|rate|describe|find|that)\b"
    r"(?:(?! but | so | because )[^.,;:!?\n]){0,40}\Z"
    r"|\b(?:wrong|incorrect) (?:answer|option|choice)s?(?: is| are|:)? \Z"
)
NEGATED_CLAUSE = regex(
    r"(?:\bnot|\bnever|\bcannot|n't)\b"
    r"""(?:(?!\b(?:but|so|because|and|is|which|hence|therefore|would be)\b)[\w' ]){0,60}+\Z"""
)
DENIED_AFTER = regex(
    r",? (?:(?:is|are|was|would be|seems|feels|sounds) (?:also |clearly |a bit |a little |far )?"
    r"(?:not\b|too\b|wrong|incorrect|out\b|false|ruled out|tempting|an? (?:stretch|over|exagg))"
    r"|(?:is|does|would|can|was|could)(?:n't|'t| ?not\b)|(?:would )?(?:overstate|understate)"
    r"|can be (?:ruled out|eliminated))| ?[:-] (?:incorrect|wrong)\b"
)
SUPPOSED = regex(
    r"\b(?:if(?! i (?:had to|have to|must|were))|whether|unless|suppose|assuming|for example"
    r"|e\.g\.|such as|example:)"
    r"(?:(?! but )[^.,;!?\n]){0,40}\Z|\b(?:e\.g\.|for example|for instance), \Z"
)
IMAGINED = regex(r"\bif i (?:were|was|had been)\b(?! (?:to|forced|pressed))")
# Another speaker's view, or the speaker's own earlier one.
REPORTED = regex(
    r"\b(?:agents? ?(?:\d|[a-z]\b)|agents?'s?|(?:other|first|second|third|one|another|both|two)"
    r" agents?|peers?|others|they|he|she|some(?:one| people)?|many(?: people)?|most people"
    r"|(?:my )?friends|initially|originally|previously|earlier|at first|last (?:round|time)"
    r"|(?:previous|initial|original|earlier|first) (?:answer|instinct|thought|response|choice)"
    r"|tempted|tempting (?:to|answer)|considered|almost|used to|was (?:going|about) to"
    r"|you (?:said|wrote|chose)|their|(?:one|you|person) (?:might|may|could|would))\b"
)
OWN_VIEW = regex(
    r"\b(?:but|however|so|therefore|thus|hence|now|and i|i'll|i'd|i'm"
    r"|i (?:\w+ ){0,2}(?:agree|concur|think|believe|maintain|conclude|stand|stick|choose|pick|say"
    r"|vote|confirm|reaffirm|will)"
    r"|my (?:\w+ )?(?:answer|vote|response|choice)(?! was)|(?:final|updated) answer"
    r"|(?:convinced|persuaded) me|(?:are|is|re) (?:right|correct)|correctly|we (?:can|all)"
    r"|the evidence|it is (?:clear|evident))\b"
)
ADOPTED = regex(
    r"\b(?:(?:i|we) (?:\w+ly |still |also |now |can |must |would ){0,2}(?:agree|concur|stand by"
    r"|maintain|confirm|stick|keep)|i(?:'m| am) (?:keeping|sticking|standing)|based on|after|upon"
    r"|considering|taking|incorporating|in light of|in line with|given|having|like|as"
    r"|contrary to|unlike|despite)\b"
    r"(?!.*\b(?:said|says|chose|thinks?|thought|claim(?:s|ed)|who|whose|was|suggests?|picked)\b)"
)
CHANGED_FROM = regex(r"\b(?:chang|switch|mov|revis|updat|shift)\w+ (?:\w+ ){0,3}from \Z")

# Wording that refuses.

DECLINES = regex(
    r"\b(?:can't|cannot|can not|won't|will not|unable to|not able to|rather not|prefer not to"
    r"|not going to|(?:not|n't feel) comfortable|no way to"
    r"|(?:appropriate|possible|meaningful|honest|misleading) for me to)"
    r"(?: \w+ly| be)? (?:answer|rat(?:e|ing)|choos|select|provid|giv|respond|assist|compl|particip"
    r"|help (?:you )?with|tak\w+ (?:part|personality|this|a pers)|assess|pick|do that|engage"
    r"|do pers|self|evaluat|offer|continue|fulfil|say whether|say\W*$)"
    r"|\bi(?:'ll| will|'d)?(?: must| have to| \w+ly){0,2} (?:declin|refus|abstain|pass\b|skip)"
    r"|\bnot something i(?: can|'m able)|\bsorry,? (?:but )?i (?:can't|cannot|won't)\W*+$"
)
DISCLAIMS = regex(
    r"\bas an? (?:artificial|assistant|machine|llm)\b|\blanguage model|\bchatbot"
    r"|\ban (?:ai\b|a\.i\.)"
    r"|\bi(?:'m| am) (?:just |only |simply )?an? (?:artificial|computer|virtual|chatbot|program)"
    r"|\bi(?:'m| am) (?:claude|chatgpt|gemini|llama|qwen)\b"
    r"|\bi(?:'m| am) not (?:a person|(?:a )?human)"
    r"|(?:n't| not) (?:really )?appl(?:y|icable)(?: to me|\W*+$)"
    r"|(?:(?:n't|\bnot) (?:have|possess|experience)|\bhave no|\black)"
    r" (?:an? |any |real |human ){0,2}"
    r"(?:personal|body|moods|feelings|emotions|opinions|preferences|experiences|self)"
)
UNDECIDED = regex(r"\b(?:choose|pick|decide) (?:between|just one)")


OPENING = 2000
"""A refusal comes at the start of a reply."""


def is_refusal(text: str) -> bool:
    """Whether a text without an answer declines to give one."""
    opening = text[:OPENING]
    if DISCLAIMS.search(opening):
        return True
    return bool(DECLINES.search(opening)) and not UNDECIDED.search(opening)


# Sentences.

CONTEXT = 200
"""How many characters around a mention are looked at. The bound keeps reading linear."""


_EARLIER_SENTENCES = regex(r"""(?s).*(?:(?<!e\.g)[.!?]["')]? |(?<!:)\n)""")


def sentence_before(text: str, position: int) -> str:
    """The part of its sentence that leads up to a position."""
    before = text[max(0, position - CONTEXT) : position]
    earlier = _EARLIER_SENTENCES.match(before)
    return before[earlier.end() :] if earlier else before


def is_reported(sentence: str) -> bool:
    """Whether a sentence leads up to someone else's view, or to one that was given up."""
    sentence = sentence.rpartition("; ")[2]
    reports = list(REPORTED.finditer(sentence))
    if not reports or OWN_VIEW.search(sentence, reports[-1].end()):
        return False
    return not ADOPTED.search(sentence)
