"""How English names, gives and asks for a password or a one-time code."""

# Some part of every name below, which is far quicker to search for.
HINT = (
    r"p(?:as|w|s[asw]|/w|in(?!g))|c(?:od|v|cv|sc|id|red)|s(?:ec|ms|ign)|t(?:oken|ext)"
    r"|otp|2fa|mfa|key|digit|number|back|auth|log|memorable|ver[if]|factor|let me|puk|lock"
)

_PASSWORD = r"p[as]{2,5}(?:[word]{2,5}|w[a-z]{1,4}| wor?ds?)|pass ?phrase|pwd?|pswd?|p/w"
_PIN = r"[mt]?pin(?: ?(?:code|number|no))?"
_CODE = r"(?:code|otp)"
_POSTAL = r"pin(?: ?code|(?<=(?:to|or) pin)(?= \d{6}\b))"  # India's post code.

# Read before the names, which they contain.
NO_SECRET = (
    r"(?:\d\d?[ -]?|(?:charg\w+|enamel|lapel|hair|safety|rolling|hinge|connector|map|a"
    r"|eject\w*|area|postal|location) )pins?"
    r"|pins? (?:\w+ )?(?:bent|broke|broken|snapped|loose|rusty|stuck|fell|badge|connector|cable)"
    rf"|(?:deliver|ship|address|area|postal|cod\b)\w*[^.?!\n]{{0,40}}{_POSTAL}"
    rf"|{_POSTAL}(?=[^.?!\n]{{0,48}}\b(?:deliver|ship|serviceab|address|area))"
    rf"|(?:default|factory) (?:\w+ )?(?:{_PASSWORD}|{_PIN})"
    rf"|(?:{_PASSWORD}) (?:reset(?! to| code)|manager|link|rules?|policy|field|page|screen|hint)"
)
PASSWORD = (
    rf"{_PASSWORD}|pass ?code|(?:my|old|new|temp|wifi|login|and) pass(?= is| was| \S*\d)"
    r"|pass(?= ?[:=]| (?:is |was )?[a-z]{4}\S{0,32}\d)"
    r"|(?:api|secret|private|recovery|pass|wi-?fi|wpa2?|network)[ _]?key|(?<=, )key(?=:? \S*\d)"
    r"|(?:access|auth) token|(?:secret|security|memorable) (?:word|answer|question(?=\?))"
)
CODE = (
    rf"{_PIN}|(?:t?otp|2fa|mfa|puk|authy|authenticator|(?:two|2)[ -]?(?:factor|step|sv))"
    r"(?: app| code| number| token)?|(?:screen|phone) lock|ver[if]\w+ number"
    r"|(?:ver[if]\w+|one[ -]time|log[ -]?in|sign[ -]?in|sms|text|auth|authentication|reset"
    r"|secure|guard|access|unlock|alarm|keypad|temp(?:orary)?|e-?mail(?:ed)?|whatsapp|magic"
    rf"|backup|recovery|(?:[4-8]|four|five|six|eight)[ -]digit) (?:{_CODE}s?|cod)"
    rf"|{_CODE} (?:[a-z]+ ){{0,3}}(?:sent|texted|e-?mailed|received?|got|get)"
    r"|(?:number|digits) (?:[a-z]+ ){0,2}texted|(?<=the )(?:6|six) (?:digits|numbers)"
    rf"|{_CODE} (?:from|in) (?:the|your|my) (?:text|sms|e-?mail|app|message)"
    rf"|(?:sent|resent|texted|e-?mailed) (?:[a-z]+ ){{0,3}}(?<!promo )(?<!discount ){_CODE}(?! for)"
    r"|(?:security|rsa|hardware|bank) (?:token|fob)|(?:text|sms) (?:it )?(?:says|said)"
)
CVV = (
    r"cv[vcn2]2?(?: code| number)?|csc|ccv|cid(?!\W{1,3}\d{5})"
    r"|(?<![a-z] )card code|(?:card )?sec(?:urity)? (?:code|number|no|digits)"
    r"|card (?:verification|validation) (?:value|code|number)|signature (?:strip|panel)"
    r"|back(?= of (?:\w+ )?card)|(?<=the |.on )back(?=(?: is|:)? \d{3}\b(?! \d))"
    r"|(?:digits|numbers?|code) (?:\w+ )?(?:on|from) (?:the )?(?:back|front)(?: of (?:\w+ )?card)?"
    r"|(?<!last )(?<!first )(?:3|three)[ -](?:digits?(?: code| number)?|numbers|on the back)"
)
# These may be about anything, so only a value that looks the part is taken for a secret.
ANY_CODE = (
    r"(?:(?<![a-z][ -])|(?<=a )|(?<=my |ed )|(?<=the |new |old |got |two )|(?<=your |that |this )"
    r"|(?<=first |.last ))codes?(?! (?:[a-z]+ )?on (?!its|the way|\w+ (?:phone|app)))"
    r"|texted|(?:(?<=the |sms )text|(?<=a )text|sms)(?! (?:from|to) \d)"
    r"|ver[if]\w*tion|to verify|(?<=the )token"
)
LOGIN = r"(?:log|sign)(?:g?ing|g?ed)?[ -]?(?:in|on)|cred(?:ential)?s|let me in"

# Right before and right behind the name of one that the customer lacks, or the bot does not want.
LACKS = (
    r"\b(?:forg[eo]t\w*|lost|(?:not|n'?t|never) (?:remember|recall|get|got|receive)\w*"
    r"|how (?:do|can|to)(?: \w+){1,2}|instead of|rather than) (?:\w+ ){0,2}$|\bno $"
    r"|(?:never|not?|n't) (?:\w+ ){0,2}(?:need|ask|share|tell|send|give)(?: (?!until)\w+){0,4} $"
)
LACKS_BEHIND = r" (?:\w+ )?(?:never|not|\w+n'?t) (?:arriv|com|came|receiv|need|requir)| private"

# From a name to its value: "password for the app is now: …".
LINK = (
    r"(?:(?: (?:for|on|to|of|at|from|i|you|u|we|that|which)"
    r"(?: (?!and |but |order |user|name |number |id )[\w'@.-]{1,40}){1,10}?)?"
    r"(?: (?:should|would|must|might|will|has|has been|have been|(?:used )?to))?"
    r"(?: is| was| are| be|'s| (?:is |was )?(?:now )?(?:re)?(?:set|changed|updated) to| as)"
    r"(?![a-z])(?: (?:now|still|just|maybe|either|\w{3,12}ly))?)"
)
LOOSE_LINK = r" (?:of|r|being|reads|says|from [\w ]{1,16}:)"  # Too little for plain words.
CHANGED_TO = r"\b(?:chang|set|reset|updat|switch)\w* (?:\w+ ){0,3}$"  # Before "password to …".
TO = r" to"
# From a value to its name: "… is my password".
IS_MINE = r" (?:is|was|as|for) (?:my|the|your|our|an?) (?:\w+ )?"
LINK_BACK = r"(?:(?:,| -)? (?:is|was|as|for|that'?s|should be)| -) (?:\w+ ){0,3}?"
TYPED = r"\b(?:(?:typ|enter|key|punch|pick|tr[yi])(?:e|ed|ing)?|put|used)(?: in| it as)? $"
# What may stand right before a value whose name is further off.
LOGS_IN_WITH = r"(?:/|@\S+ and| as \S+ with) ?$"
LEADS = (
    rf"{TYPED}|(?:\b(?:is|was|be|its|to|from|says|said|shows|reads|use[ds]?|using|or|got)|'s):? $"
)
# Right before a word that is cited, and right behind any value that is.
ECHOES = (
    r"\b(?:it(?: to| is| was| as|'?s)|make it|i (?:have|see)|said|gave|(?:you|i|i've) \w+ed|use"
    r"|mine is|\w*[dt] be|using|(?:in|go) with|set|chose|post|share|verif\w+|accept|\w+[bte]ly) $"
)
VERDICT = (
    r" (?:(?:is|was|has)(?: not|n't)? (?:(?:in)?(?:correct|valid)|right|wrong|accepted|expired|too)"
    r"|(?:is|was|did|does|wo)(?:n'?t| not)|(?:should )?(?:match|work)\w*|(?:got|gets) \w+ed)\b"
)
FILLER = (
    r"(?:ok(?:ay)?|(?:pretty )?sure|yes|yeah|fine|oh|u[mh]+|hm+|well|so|try|maybe|prob(?:ably)?"
    r"|i (?:think|guess|believe)|it'?s|it is|it was|(?:it )?should be|thanks|lol|all lower ?case)\b"
)

_THINGS = (
    r"order|ticket|case|invoice|tracking|parcel|package|booking|ref|reference|serial|model|sku|item"
    r"|account|acct|user ?name|user|member|customer|id|phone|mobile|cell|tel|call|dial|zip"
    r"|post(?:al )?code|error|version|firmware|room|flat|apt|unit|suite|ext|extension|flight"
    r"|policy|claim|balance|total|price|amount|coupon|voucher|promo|ssid|network|number|no|code|name"
    r"|e-?mail|refund|return|request|confirmation|transaction|receipt|shipment|rma"
)
# What makes a value something else, right before it and right behind it.
OTHER_BEFORE = (
    rf"\b(?:{_THINGS})s?\.?(?: is| was|'s)?[ :=#]*$|[$€£¥#] ?$"
    rf"|\b(?:{_THINGS})s:? (?:\S*\d(?:,| and| or) )+$|\bwhere(?: is|'?s) $"
    r"|\b(?:paid|pay(?:ing)?|charged|refunded|owes?|spent|costs?|(?:comes|up) to|over|above) $"
    r"|\b(?:text|sms|message|comes?|came|go|sen[dt](?: it)?) (?:from|to) $"
    r"|\b(?:ending|ends|last (?:four|4))(?: in| with| is| are)?[ :]*$|(?<!put)(?<![yph]ed)\b in $"
    r"|\b(?:my|your|our|the) (?:\w+ )?(?!one |new |old |other |text )\w+ (?:is|was|is now|to) $"
    r"|\b(?:my|your|our|the|an?|on|at|of|for|by|since|until|hi|hello|dear|i'?m|i am) $"
)
OTHER_BEHIND = (
    r" ?(?:%|(?:dollar|euro|pound|point|mile|second|minute|hour|day|character|digit|time|item)s?\b"
    r"|(?:usd|eur|gbp|rmb|secs?|mins?|chars?|am|pm|ma|m?[vw]|[kmg]?hz|[kmg]b|rpm)\b)"
    r"| (?:\w+ ){1,2}(?:st|street|rd|road|ave|avenue|lane|drive|blvd)\b"
    rf"| (?:is|was) (?:my|the|your) (?:{_THINGS})\b"
    r"| (?:\S+ ){0,2}(?:shipped|ships|arrived?|deliver(?:ed|y)|delayed|dispatched)\b| here,"
)

_ASK = (
    r"\b(?:what(?:'?s)?|enter|type|provide|confirm|give|tell|send|share|read|reply|need|choose"
    r"|which|input|key in|state|repeat|spell|(?:may|can|could) i (?:have|get)|sent)\b"
)
ASKS = rf"{_ASK}(?:(?!reset|forg[eo]t|chang)[^.?!\n]){{0,60}}$"  # Right before the name.
ASKS_BEHIND = r"(?:,? please)?\?|,? please\b|[^.?!\n]{0,20}\b(?:sent|on its way)\b"
# A request for what is no secret, in a turn whose names are blanked. A question word takes its
# whole clause with it, as in "Which account is the password for?".
_POLITE = r"(?:also|so|now|just|please|\w+ you|i'll|i|may i ask) "
_OPENING = rf"(?:(?:^|[.?!] )(?:and )?|, |\0 (?=i ))(?:{_POLITE}){{0,3}}"
_NO_NAME = r"(?!(?:(?!and )[\w-]+ ){0,2}\0|(?:\S+[ -])?digit|one\b|numbers?\b(?! should))"
_WHICH = rf"(?:which|what)(?= {_NO_NAME})(?! (?:is|was|are|do|does|did|about|else|would|you|i)\b)"
ASKS_OTHER = (
    rf"{_OPENING}(?:{_ASK}(?: me| us| is| was)? (?:your|the)|your(?=[\w ,]{{1,32}}\?)) {_NO_NAME}\w"
    rf"|{_OPENING}(?:how(?! about)|when|where|why|who|{_WHICH})\b(?:(?! and )[^,.?!]){{0,80}}\?"
    rf"|\b(?:just|only) (?:type |give me |need )?(?:the|your) {_NO_NAME}|\banything else|code\?"
    r"|\b(?:last|first) \w+ digits of (?:your|the) (?!card|back|\0)"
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
through under unless until whenever whether while without anyone someone mine otherwise yesterday
"""
DESCRIPTIONS = """
access agent alright autofill awful bad blank broken bye cancel case characters cheers click complex
continue cool correct crap default different digits done due dumb dunno easy eight email empty
enough false fine forgot forgotten garbage gone good great hard hello help hidden hmmm human
incorrect insecure invalid junk keychain known later lockout login long lost minimum new nonsense
null numbers old operator optional past perfect person personal plain plaintext private ready refund
reset right safe sec second secret secure security sent set short shown sign simple skip stolen stop
strong stuck stupid toast true unique unknown unsure valid wait weak weird whatever written wrong
"""
DESCRIPTION_ENDINGS = r"\w\w(?:ed|ing|ly|[ai]ble|ous|ive|ical|eric|case|less|tion|ment|[ao]ry)$"
_NO_NOUN = (
    rf"(?:{'|'.join(GRAMMAR.split())}|\w+(?:ed|ly)|new|old|first|second|text|sms|card|number|into"
    r"|wait|sec|try|use|enter|type|put|sent|says|shows|reads|gives|checks|works|guess|think|meant)\b"
)
# No list holds all that has a number, so a label is any noun, known by its place: "for loan …".
_BEFORE_NOUN = r"\b(?:for|on|at|of|in|via|by|my|your|our|the) (?:\w+ )?|(?:^|[,.] )(?!\w+ing )"
LABEL = rf"(?:{_BEFORE_NOUN})(?!{_NO_NOUN})[a-z]{{3,}} $"
COUNTED = rf" (?!{_NO_NOUN})[a-z]"  # As in "1500 gems".
# A password in plain words ends with its clause, or before one of these.
PHRASE_END = (
    r" (?:and|but|so|if|or|please|pls|thanks|lol|btw|i|can|could|all|with|now|no|for|from|here|like"
    r"|last|yesterday)\b"
)
