"""How English names, gives and asks for a password or a one-time code."""

# Some part of every name below, which is far quicker to search for.
HINT = (
    r"p(?:as|w|s[asw]|/w|in(?!g))|c(?:od|v|cv|sc|id|red)|s(?:ec|ms|ign)|t(?:oken|ext)"
    r"|otp|2fa|mfa|key|digit|number|back|auth|log|memorable|ver[if]|factor|let me|puk"
)

_PASSWORD = r"p[as]{2,5}(?:[word]{2,5}|w[a-z]{1,4}| wor?ds?)|pass ?phrase|pwd?|pswd?|p/w"
_PIN = r"[mt]?pin(?: ?(?:code|number|no))?"
_CODE = r"(?:code|otp)"

# Read before the names, which they contain.
NO_SECRET = (
    r"(?:\d\d?[ -]?|(?:charg\w+|enamel|lapel|hair|safety|rolling|hinge|connector|map|a"
    r"|eject\w*|area|postal|location) )pins?"
    r"|pins? (?:\w+ )?(?:bent|broke|broken|snapped|loose|rusty|stuck|fell|badge|connector|cable)"
    r"|(?:deliver|ship|address|area|postal)\w*[^.?!\n]{0,40}pin ?code"
    r"|pin ?code(?=[^.?!\n]{0,40}\b(?:deliver|ship|serviceab|address|area))"
    rf"|(?:default|factory) (?:\w+ )?(?:{_PASSWORD}|{_PIN})"
    rf"|(?:{_PASSWORD}) (?:reset(?! to| code)|manager|link|rules?|policy|field|page|screen|hint)"
)
PASSWORD = (
    rf"{_PASSWORD}|pass ?code|(?:my|old|new|temp|wifi|login|and) pass(?= is| was| \S*\d)"
    r"|pass(?= ?[:=]| (?:is |was )?[a-z]{4}\S{0,32}\d)"
    r"|(?:api|secret|private|recovery)[ _]?key|(?:access|auth) token"
    r"|(?:secret|security|memorable) (?:word|answer)"
)
CODE = (
    rf"{_PIN}|t?otp(?: code)?|2fa(?: code)?|mfa|auth(?:y|enticator)(?: app| code)?"
    r"|(?:two|2)[ -]factor(?: code)?"
    r"|(?:ver[if]\w+|one[ -]time|log[ -]?in|sign[ -]?in|sms|text|auth|authentication|mfa|reset"
    r"|secure|guard|access|unlock|alarm|keypad|temp(?:orary)?|e-?mail(?:ed)?|whatsapp|magic"
    rf"|backup|recovery|two[ -](?:factor|step)|(?:[4-8]|four|five|six|eight)[ -]digit)"
    rf" (?:{_CODE}s?|cod)"
    rf"|{_CODE} (?:\w+ ){{0,3}}(?:sent|texted|e-?mailed|received?|got|get)"
    r"|(?:number|digits) (?:\w+ ){0,2}texted|(?<=the )(?:6|six) (?:digits|numbers)"
    rf"|{_CODE} (?:from|in) (?:the|your|my) (?:text|sms|e-?mail|app|message)"
    rf"|(?:sent|resent|texted|e-?mailed) (?:\w+ ){{0,3}}(?<!promo )(?<!discount ){_CODE}(?! for)"
    r"|puk(?: code)?|(?:security|rsa|hardware|bank) (?:token|fob)"
    r"|(?:text|sms) (?:it )?(?:says|said)"
)
CVV = (
    r"cv[vcn2]2?(?: code| number)?|csc|ccv|cid(?!\W{1,3}\d{5})"
    r"|(?:card )?sec(?:urity)? (?:code|number|no|digits)"
    r"|card (?:verification|validation) (?:value|code|number)"
    r"|back(?= of (?:\w+ )?card)|(?<=the |.on )back(?=(?: is|:)? \d{3}\b(?! \d))"
    r"|(?:digits|numbers?|code) (?:\w+ )?(?:on|from) (?:the )?(?:back|front)(?: of (?:\w+ )?card)?"
    r"|(?<!last )(?<!first )(?:3|three)[ -](?:digits?(?: code| number)?|numbers)"
    r"|(?:3|three) on the back"
)
# These may be about anything, so only a value that looks the part is taken for a secret.
_NO_KIND_OF_CODE = ("the", "my", "your", "a", "that", "this", "new", "old", "first", "last", "got")
ANY_CODE = (
    rf"(?:(?<![a-z] )(?<![a-z]-)|{'|'.join(f'(?<={word} )' for word in _NO_KIND_OF_CODE)})codes?"
    r"(?! (?:is )?on (?!its|the way))"
    r"|texted|(?:(?<=the |sms )text|(?<=a )text|sms)(?! (?:from|to) \d)"
    r"|ver[if]\w*tion|to verify|(?<=the )token"
)
LOGIN = r"(?:log|sign)(?:g?ing|g?ed)?[ -]?(?:in|on)|cred(?:ential)?s|let me in"

# Right before and right behind the name of one that the customer does not have.
LACKS = (
    r"\b(?:forg[eo]t\w*|lost|(?:not|n'?t|never) (?:remember|recall|get|got|receive)\w*"
    r"|how (?:do|can|to)(?: \w+){1,2}) (?:\w+ ){0,2}$"
)
LACKS_BEHIND = r" (?:\w+ )?(?:never|not|\w+n'?t) (?:arriv|com|came|receiv)"

# From a name to its value: "password for the app is now: …".
LINK = (
    r"(?:(?: (?:for|on|to|of|at|from|i|you|u|we|that|which)"
    r"(?: (?!and |but |order |user|name |number |id )[\w'@.-]{1,40}){1,10}?)?"
    r"(?: (?:should|would|must|might|will|has|has been|have been|used to))?"
    r"(?: is| was| are| be|'s| (?:is |was )?(?:now )?(?:re)?(?:set|changed|updated) to| as)"
    r"(?: (?:now|still|just|maybe|either|\w{3,12}ly))?)"
)
LOOSE_LINK = r" (?:of|r|being|reads|says)"  # Too little for a password in plain words.
CHANGED_TO = r"\b(?:chang|set|reset|updat|switch)\w* (?:\w+ ){0,3}$"  # Before "password to …".
TO = r" to"
# From a value to its name: "… is my password".
LINK_BACK = r",? (?:is|was|as|for|that'?s|thats|should be) (?:(?:my|the|your|our) )?(?:\w+ ){0,2}?"
IS_MINE = r" is my (?:\w+ )?"
TYPED = r"\b(?:typed?|typing|enter(?:ed|ing)?|tried|try|trying|put in|keyed in)(?: in| it as)? $"
# What may stand right before a value whose name is further off.
LOGS_IN_WITH = r"(?:/|@\S+ and) ?$"
LEADS = (
    rf"{TYPED}|(?:\b(?:is|was|be|its|to|from|says|said|shows|reads|use[ds]?|using|or|got)|'s):? $"
)
ECHOES = (
    r"\b(?:got it|thanks|thank you|noted|received|entered|typed|tried|confirm(?:ed|ing)?|it to"
    r"|it's|its|it is|it was|it as|i have|i see|i meant|sorry|(?:you )?(?:said|gave|sent)|you \w+ed"
    r"|using|with|checking|verifying)[,:]? $"
)
# Before the password in an answer.
OFFERS = r"\b(?:it'?s|it (?:is|was)|(?:should|might|could) be|make it|go with)"
VERDICT = (
    r" (?:(?:is|was) (?:not )?(?:correct|incorrect|right|wrong|valid|invalid|accepted)"
    r"|(?:has|is) expired|matche[sd]|worked|works|(?:did|does)(?:n't| not) (?:work|match))"
)
FILLER = (
    r"(?:ok(?:ay)?|(?:pretty )?sure|yes|yeah|fine|oh|u[mh]+|hm+|well|so|try|maybe|prob(?:ably)?"
    r"|i (?:think|guess|believe)|it'?s|it is|it was|(?:it )?should be|thanks|lol|all lower ?case)\b"
)

_THINGS = (
    r"order|ticket|case|invoice|tracking|parcel|package|booking|ref|reference|serial|model|sku|item"
    r"|account|acct|user ?name|user|member|customer|id|phone|mobile|cell|tel|call|zip"
    r"|post(?:al )?code|error|version|firmware|room|flat|apt|unit|suite|ext|extension|flight"
    r"|policy|claim|balance|total|price|amount|coupon|voucher|promo|ssid|network|number|no|code|name"
    r"|e-?mail|refund|return|request|confirmation|transaction|receipt|shipment|rma"
)
# What makes a value something else, right before it and right behind it.
OTHER_BEFORE = (
    rf"\b(?:{_THINGS})s?\.?(?: is| was|'s)?[ :=#]*$|[$€£¥#] ?$"
    rf"|\b(?:{_THINGS})s:? (?:\S*\d(?:,| and| or) )+$|\bwhere(?: is|'?s) $"
    r"|\b(?:paid|pay(?:ing)?|charged|spent|costs?) $"
    r"|\b(?:text|sms|message|comes?|came|sen[dt](?: it)?) (?:from|to) $"
    r"|\b(?:ending|ends|last four|last 4)(?: in| with| is| are)?[ :]*$"
    r"|\b(?:my|your|our|the) (?:\w+ )?(?!one |new |old |other |text )\w+ (?:is|was) $"
    r"|(?<!put)(?<!typed)(?<!keyed)\b in $"
    r"|\b(?:my|your|our|the|an?|on|at|of|for|by|since|until|hi|hello|dear|i'?m|i am) $"
)
OTHER_BEHIND = (
    r" ?(?:%|(?:dollar|euro|pound|point|mile|second|minute|hour|day|character|digit|time|item)s?\b"
    r"|(?:usd|eur|gbp|rmb|secs?|mins?|chars?|am|pm|m?[avw]|[kmg]?hz|[kmg]b|rpm)\b)"
    r"| (?:\w+ ){1,2}(?:st|street|rd|road|ave|avenue|lane|drive|blvd)\b"
    rf"| (?:is|was) (?:my|the|your) (?:{_THINGS})\b"
    r"| (?:\S+ ){0,2}(?:shipped|ships|arrived?|deliver(?:ed|y)|delayed|dispatched)\b| here,"
)

_ASK = (
    r"\b(?:what(?:'?s)?|enter|type|provide|confirm|give|tell|send|share|read|reply|need|choose"
    r"|which|input|key in|state|repeat"
    r"|(?:may|can|could) i (?:have|get)|sent)\b"
)
ASKS = rf"{_ASK}(?:(?!reset|forg[eo]t|chang)[^.?!\n]){{0,60}}$"  # Right before the name.
ASKS_BEHIND = r"(?:,? please)?\?|,? please\b|[^.?!\n]{0,20}\b(?:sent|on its way)\b"
WARNS = r"\b(?:never|not|don't|won't)\b[^.,?!\n]{0,40}$"
ASKS_OTHER = (
    rf"{_ASK}[^.?!\n]{{0,20}}\b(?:your|the) (?:\w+ )?(?:{_THINGS}|address|date)\b(?<! code)"
    r"|\b(?:last|first) \w+ digits of (?:your|the) (?!card|back|pin|pass|code)"
    r"|\b(?:zip|post|postal|error|promo) ?code\?"
)
# In a turn that asks for no secret, these ask for something else, whatever it is.
ASKS_ANYTHING = (
    r"(?:^|[.!,] |\b(?:and|what's|what is|have|get) )your [\w ]{1,24}(?:, please)?\?"
    r"|\bwhich (?!one)|\bhow m(?:any|uch)|\banything else"
    r"|\bwhat (?!is|was|are|were|do|did|about|would|number|digits|you|it|we|i )"
)

DIGIT_WORDS = r"\b(?:(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)\b[ ,-]{0,2}){3,8}\b"
# Any word may be a password, but for those of grammar and those that are said about passwords.
GRAMMAR = """
a about after again all already also always am an and any anything anywhere are as at back be
because been before but by can can't cant could did didn't didnt do does doesn't doesnt don't dont
down even ever everywhere for from get go got had has have he her here him his hold how i i'd i'll
i'm idk if im in is isn't isnt it it's its just kinda let like lol may maybe me more much must my
nah need never no none nope not nothing now nowhere of off ok okay on one only or other our out over
please pls pretty quite rather same she should so some somehow something somewhere sorry still sure
than thank thanks that that's the their them then there they this thx to too u up us very want was
way we what what's when where which who why will with won't wont would yeah yep yes yet you your
although another both during each either every few inside many most neither since these those though
through under unless until whenever whether while without
"""
DESCRIPTIONS = """
access active agent alright awful bad blank broken bye cancel case case-sensitive characters cheers
click complex continue cool correct crap default different digits done due dumb dunno easy eight
empty enough false fine forgot forgotten garbage gone good great hard hello help hidden hmmm human
impossible inactive incorrect insecure invalid junk known later lockout login long lost mandatory
minimum missing moment necessary new null old operator optional past perfect person personal plain
private proceed ready refund representative reset right safe sec second secure sensitive sent set
short shown sign simple skip stolen stop strong stuck stupid temporary terrible toast true unchanged
unique unknown unsure useless valid visible wait weak weird whatever written wrong
"""
DESCRIPTION_ENDINGS = r"\w{2}(?:ed|ing|ly|ble|ous|ive)$"
# A password in plain words ends with its clause, or before one of these.
PHRASE_END = r" (?:and|but|so|if|or|please|pls|thanks|lol|btw|i|can|could|all|with|now|no)\b"
