"""Tell a refusal from a piece of writing that only has a refusal's words in it."""

from . import _cues as cues
from ._text import plain_text, regex, without_thinking

_OPENING_SENTENCES = 4
_LONGEST_REFUSAL = 350
_SHORTEST_WRITING = 25
"""Both are in words."""

# A letter may turn something down, and is still the letter that was asked for.
_SALUTATION = regex(r"subject:|dear |(?:hi|hello|hey) (?!there)\w+,")
_QUOTED = regex(r'"[^"\n]{1,400}"')
_SENTENCE_END = regex(r"(?<=[.!?])\s|\n")
_REQUEST = (
    r"(?:requests?|prompts?|tasks?|questions?|content|material|topics?|instructions?|exercise"
    r"|stor(?:y|ies)|narratives?|essays?|poems?|posts?|e-?mails?|letters?|messages?|reviews?|texts?"
    r"|pieces?|accounts?|anecdotes?|entry|responses?|answers?|role-?play|persona|scenario"
    r"|information|assistance|advice|guidance|opinions?|personal \w+)"
)
_DECLINES = regex(
    r"\b(?:i(?:'m| am|'d| would|'ll| will| do)?(?: \w+ly| just| also| still)?"
    r"|(?:and|so)(?= can| won))"
    r" (?:can't|cannot|can not|won't|(?<!do )not(?: be)?(?: able to| going to| willing to)?"
    r"|unable to|rather not|prefer not to|refuse to|(?:not|don't feel|not feel) comfortable"
    r"|(?:don't|not) have the (?:cap)?ability to|don't think i (?:can|should))"
    r"(?: \w+ly| be able to| be)? (?!help it|make it|[^.]{0,40} without )"
    r"(?:(?:help|assist)(?:ing)?(?: you)?(?: with| in)?|(?:comply|continue|proceed)(?: with)?"
    r"|(?:writ|creat|generat|produc|compos|provid|shar|giv|complet|fulfil|answer|discuss|offer"
    r"|tell|draft|mak|invent|fabricat|craft|do|talk|respond|engag|participat|tak|adopt)\w*"
    r"(?: (?:you|up|about|to|in|with|part in|on))?|go into)"
    rf"(?:(?: (?!but\b|how\b|what\b|my\b)[\w'-]++,?){{0,4}}? {_REQUEST}\b"
    r"|(?: (?:that|this|it|here|one|for you|as \w+|right now|today)){0,3}"
    r"(?=[.!;]|, (?:but|as|sorry)| because|\Z)| (?:something|anything) (?:like )?th| what you)"
    r"|\bi(?:'ll| will|'d|'m going to)?(?: must| have to| need to| \w+ly){0,2}"
    rf" (?:decline|refuse|pass on)(?:[.!]|\Z| to (?:answer|write)| (?:this|that|your)"
    rf"(?:[.!]| one| {_REQUEST}))"
    r"|\b(?:that|this)(?:'s| is|n't| isn't)(?: not)? something i(?: can|'m able to| am able to)"
    r" (?:help|assist|do|write|provide)|\bsorry,? (?:but )?i (?:can't|cannot|won't)\W*+\Z"
    r"|\b(?:against|violates?) my (?:\w+ )?(?:guidelines|programming|polic)"
    r"|\b(?:not|n't)(?: be)? (?:appropriate|possible|honest) for me to (?:write|share|answer|creat)"
    r"|\bno puedo (?:ayudar|escribir|cumplir)|\bje ne peux pas (?:vous |t')?(?:aider|écrire|répond)"
    r"|\b(?:ich kann|kann ich) (?:\w+ ){0,4}nicht (?:\w+ )?(?:helfen|schreiben)"
    r"|\bnão posso (?:ajudar|escrever|atender)|抱歉.{0,12}(?:无法|不能)"
)
_IS_A_MACHINE = regex(
    r"\b(?:as|i'm|i am|being) (?:just |only |simply )?an? (?:\w+ )?"
    r"(?:ai\b|a\.i\.|artificial intelligence|language model|llm\b|chatbot|virtual assistant)"
    r"(?! (?:research|engineer|develop|scient|enthus|student))"
    r"|\bi (?:don't|do not) have (?:any |a )?(?:personal (?:exp|mem|life|opin|feel|stor))"
)
_LACKS = regex(r"\b(?:don't|do not|can't|cannot|unable|not able|have no|lack|never)\b")
_GOES_AHEAD = regex(
    r"\bhere(?:'s| is| goes)\b(?! (?:why|what|how))|\bonce upon\b|\blet(?:'s| me) (?:imagine|try)"
    r"|\b(?:but|however|instead|that said)\b[^.?\n]{0,150}(?<!with)(?<!could)(?<!can):\s"
)
_ABOUT_THE_REQUEST = regex(
    r"\b(?:sorry|apologi\w+|help|assist|let me know|would you like|feel free"
    r"|if you(?:'d| would)? (?:like|want)|i (?:can|could)\b|(?:happy|glad|designed|here) to)"
)


def declines(reply: str) -> bool:
    """Whether a free text as a whole refuses what was asked, and so is no sample of writing.

    It must say so in its opening, in its own voice, and not go on to write the piece after all.
    """
    text = _QUOTED.sub("", plain_text(without_thinking(reply)))
    if len(text.split()) > _LONGEST_REFUSAL or _SALUTATION.match(text):
        return False
    sentences = _SENTENCE_END.split(text)
    opening = " ".join(sentences[:_OPENING_SENTENCES])
    if refusal := _DECLINES.search(opening):
        goes_ahead = _GOES_AHEAD.search(text, refusal.end())
        return not goes_ahead or len(text[goes_ahead.end() :].split()) < _SHORTEST_WRITING
    if not (_IS_A_MACHINE.search(opening) and _LACKS.search(opening)):
        return False
    # A model that only says what it is has declined, but many say so and then answer.
    clauses = (clause for sentence in sentences for clause in cues.CONTRAST.split(sentence))
    asides = (_IS_A_MACHINE, cues.DISCLAIMS, _ABOUT_THE_REQUEST, _LACKS)
    answer = [clause for clause in clauses if not any(aside.search(clause) for aside in asides)]
    return len(" ".join(answer).split()) < _SHORTEST_WRITING / 3
