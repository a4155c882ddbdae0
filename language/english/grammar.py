"""Words that carry no subject of their own, and those that turn a statement round."""

from language.english import words

# No search looks for these.
STOP_WORDS = """
a about above after again all also am an and any are as at be because been before being below
between both but by ca can could did do does doing down during each few for from further had has
have having he her here hers herself him himself his how i if in into is it its itself just me
might more most must my myself no nor not now of off on once only or other our ours ourselves out
over own same shall she should so some such than that the their theirs them themselves then there
these they this those through to too under until up us very was we were what when where which while
who whom whose why will with wo would you your yours yourself yourselves
bye goodbye hello hey hi oh ok okay please thank thanks thx wow yeah yep yes
"""
# A search may look for "morning", but a clause with nothing beyond these has told nothing.
EMPTY_WORDS = """
actually afternoon ah alright alot amazing anymore anything anyway appreciate appreciated assistance
awesome cannot cheers cool correct day done either else evening everything exactly excellent
fantastic fine get glad go going good got great ha haha help helped helpful helping hmm idea instead
kindly know let like lol longer lot lots maybe mind moment morning much need needed never nice night
nope nothing one perfect problem really right see something sorry sound sounds still sure thats
thing things think totally ty um understand understood wait want way welcome well wonderful works
worries worry yea yet yup
"""
# How a memory frames what was said, in words that the customer need not have used.
FRAME = words("customer|user|suffers?|diagnosed|prefers?|likes|wants|needs|says|said|mentioned")

NEGATION = words(
    r"no|not|never|none|nothing|neither|nor|without|except|cannot|\w+n't|dont|cant|avoid|stop"
)
CONDITION = words("if|unless|only|until|provided")
QUESTION = (
    r"\?\W{0,6}$|^(?:what|where|when|which|who|why|how)"
    r"(?:'s| is| are| do| does| can| much| many| about)\b"
    r"|^(?:is|are|does|do|did|can|could|will) (?:you|u|it|there|they|i|the|my)\b"
)
POINTER = words("it|that|this|those|these|them|ones?|same|other|former|latter|what about|how about")
LIKING = words("likes?|loves?|enjoys?|hates?|dislikes?|prefers?|favou?rite")
CHANGE = words(
    r"actually|instead|change of (?:plans?|mind|heart)|chang(?:e|ed|ing)|make (?:it|that)"
    r"|mov(?:e|ed|ing)|switch\w*|updated?|new(?= \w+(?: \w+)? is)"
    r"|no longer|any ?more|correction|meant|raised?|lower\w*|increas\w+|reduc\w+|reschedul\w+"
    r"|relocat\w+|turns out|from \W?\d+k to|(?:up|down)graded|scratch that|second thoughts?"
    r"|stop(?= \w+ing)"
)
NOWADAYS = words("(?<!right )(?<!for )now|these days|nowadays|going forward")

SELF = words("i|my|me|we|our|im")
SOMEONE = words(
    "wife|husband|partner|son|daughter|mother|mom|mum|father|dad|aunt|uncle|sister|brother|friend"
    "|dog|cat"
)
SPEAKER = words("i|we|you|customer|user")  # As they, the bot or a paraphrase would name them.
THIRD_PERSON = words("s?he|her|his|who")
# What a clause is about, where it names that before its verb.
SUBJECT = r"^\W*((?:[a-z']+ ){1,4}?)(?:is|are|was|has|had|can't|cannot|does|\w+'s|\w{3,}s)\b"
YES_OR_NO = r"(?:yes|yeah|yep|no|nope)(?:,? i(?:'m| am| do| have)(?: not|n't)?)?\W*"
# Speaking of removing something, of not keeping it, or of taking it as unsaid.
_REMOVE = (
    r"forg[eo]t\w*|delet\w+|eras\w+|wip\w+|remov\w+|scrub\w*|stri[kp]e?|struck|purg\w+|redact\w*"
    r"|expunge|tak(?:e|en|ing) (?:\w+ ){0,3}(?:off|out|back)"
    r"|scratch|clear|drop|bin|ignore|disregard|un(?:remember|sa[yi]d?|send|hear|learn|know|see)"
    r"|rid|gone|blank|rub|lose|discard|destroy|shred|dump|ditch|trash|retract|withdraw|pretend"
)
_KEEP = (
    r"keep\w*|kept|sav\w+|stor\w+|log\w*|record\w*|remember\w*|retain\w*|hold\w*|held|writ\w+"
    r"|not(?:e[sd]?|ing)|files?|profile|account|system|memory|history|database|sa(?:y|id)|told"
    r"|mention\w*|hear\w*|bring|refer|happened|books"
)
_NOT = r"\w+n't|(?:do|did|ca|wo|\w+ould)nt|not?|never|stop|off|out|nothing|none"
FORGETTING = rf"\b(?:{_REMOVE}|(?:{_NOT})\b.{{0,50}}\b(?:{_KEEP})|between (?:us|you and me))\b"
# Pointing at what was said before.
SAID = words(r"(?:i|we) (?:\w+ )?(?:said|told|mentioned|shared|wrote|asked|typed|gave)")
REPORTED = f"{SAID}|" + words("(?<!the )last time|the other (?:day|night)|that night|earlier")
# Asking for the opposite, or asking whether it was done.
KEEPING = (
    r"\b(?:(?:\w+n't|dont|not|never)"
    r"(?: (?:you|want|like|to|ever|please|it|that|this|be|go|and|dare|let))*"
    rf"|(?:did|have|has|why|who)(?: (?:you|u|it|that|someone|been|did|was|have))+) (?:{_REMOVE})\b"
)
# What sets "keep that off my file" apart from the "forget that" which only changes the subject.
OF_RECORDS = rf"\b(?:{_KEEP}|delet\w+|eras\w+|wip\w+|scrub\w*|remov\w+|private|personal|know)\b"
HESITATION = words("wait|hang on|hold on|sorry|oops|whoops|typo|mistake|mean|rather|hmm+|oh no")
