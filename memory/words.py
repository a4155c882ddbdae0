"""The words of a text that carry its meaning, in Chinese and English."""

import re
import unicodedata

HAN = "\u3400-\u9fff"

# Grammar and courtesy: a text made of these alone says nothing worth keeping.
_EMPTY_ENGLISH = frozenset(
    [
        "a",
        "about",
        "actually",
        "afternoon",
        "again",
        "ah",
        "all",
        "alright",
        "also",
        "am",
        "amazing",
        "an",
        "and",
        "any",
        "anymore",
        "anything",
        "anyway",
        "appreciate",
        "appreciated",
        "are",
        "as",
        "at",
        "awesome",
        "be",
        "because",
        "been",
        "being",
        "both",
        "but",
        "by",
        "bye",
        "can",
        "cannot",
        "cheers",
        "cool",
        "correct",
        "could",
        "day",
        "did",
        "do",
        "does",
        "doing",
        "done",
        "else",
        "evening",
        "everything",
        "exactly",
        "excellent",
        "fantastic",
        "fine",
        "for",
        "from",
        "get",
        "glad",
        "go",
        "going",
        "good",
        "goodbye",
        "got",
        "great",
        "ha",
        "haha",
        "had",
        "has",
        "have",
        "he",
        "hello",
        "help",
        "helpful",
        "her",
        "here",
        "hey",
        "hi",
        "him",
        "his",
        "hmm",
        "how",
        "i",
        "idea",
        "if",
        "in",
        "instead",
        "into",
        "is",
        "it",
        "its",
        "just",
        "kindly",
        "know",
        "let",
        "like",
        "lol",
        "longer",
        "lot",
        "lots",
        "may",
        "maybe",
        "me",
        "might",
        "mind",
        "moment",
        "more",
        "morning",
        "much",
        "must",
        "my",
        "need",
        "never",
        "nice",
        "night",
        "no",
        "nope",
        "not",
        "nothing",
        "now",
        "of",
        "oh",
        "ok",
        "okay",
        "on",
        "one",
        "or",
        "our",
        "perfect",
        "please",
        "problem",
        "really",
        "right",
        "see",
        "shall",
        "she",
        "should",
        "so",
        "some",
        "something",
        "sorry",
        "sound",
        "sounds",
        "still",
        "such",
        "sure",
        "than",
        "thank",
        "thanks",
        "that",
        "the",
        "their",
        "them",
        "then",
        "there",
        "these",
        "they",
        "thing",
        "things",
        "think",
        "this",
        "those",
        "thx",
        "to",
        "too",
        "totally",
        "ty",
        "um",
        "understand",
        "understood",
        "us",
        "very",
        "wait",
        "want",
        "was",
        "we",
        "welcome",
        "well",
        "were",
        "what",
        "when",
        "where",
        "which",
        "who",
        "why",
        "will",
        "with",
        "wonderful",
        "work",
        "works",
        "worries",
        "worry",
        "would",
        "wow",
        "yea",
        "yeah",
        "yep",
        "yes",
        "yet",
        "you",
        "your",
        "yup",
    ]
)
_EMPTY_CHINESE = re.compile(
    "谢谢|多谢|感谢|谢了|再见|拜拜|辛苦|麻烦|客气|没问题|没关系|没事|知道|明白|了解|收到|不好意思|不错|不用"
    "|早上好|下午好|晚上好|晚安|可以|非常|十分|请问|什么|怎么样|怎么|多少|这样|那样|一下|一个|其实|现在|已经"
    "|还是|但是|不过|然后|另外|需要|稍等|好吧|在吗"
    "|[我你您他她它们的地得了着是在有和与也都就还又很太挺真这那哪个些把被给对请帮想要能会不没别好行"
    "吗呢吧啊呀哦噢嗯哈啦嘛呗喽嘞哇喂]"
)
_WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+(?:'[a-z]+)?")

_NUMBER = (
    r"[$€£¥#]?[A-Za-z]*-?\d+(?:[-:./,@_]?[A-Za-z]*\d+)*[A-Za-z%]*[万千亿]?"
    r"|[零一二两三四五六七八九十百千万]{2,}|[二两三四五六七八九十](?=[个位人天号点月岁件张间次星周年万])"
    r"|(?:周|星期|礼拜)[一二三四五六日天末]"
    r"|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty|forty|fifty)\b"
)
_ADDRESS = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
# A capital marks a name only where no sentence begins.
_NAME = r"(?<=[^\s.!?:\"'] )(?!I\b|OK\b)[A-Z][A-Za-zÀ-ÿ]+|\b(?!OK\b)[A-Z]{2,}\b"
_EXACT = re.compile(
    rf"{_ADDRESS}|(?<![A-Za-z])(?:{_NUMBER}|{_NAME})|{_NUMBER.split('|', 1)[1]}", re.ASCII
)


def fold(text: str) -> str:
    """One spelling for case, width and apostrophes."""
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def content_words(text: str) -> list[str]:
    """Words, or single Chinese characters, without those of grammar and courtesy."""
    text = fold(text)
    if not text.isascii():
        text = _EMPTY_CHINESE.sub(" ", text)
    words = (word.partition("'")[0] for word in _WORD.findall(text) if not word.endswith("n't"))
    return [word for word in words if word not in _EMPTY_ENGLISH]


def exact_terms(text: str) -> list[str]:
    """The numbers, dates, identifiers and capitalised names in a text, as written and in order."""
    return _EXACT.findall(text)
