"""Words that carry no subject of their own, and those that turn a statement round."""

# No search looks for these, though each counts in a pair with another, as in 目的 and 酒吧.
STOP_CHARACTERS = (
    "的了着过是在有和与及或也都就还又我你您他她它们这那哪个些吗呢吧啊呀哦嗯啦么什怎谁请把被给"
)
STOP_PAIRS = "为什么|什么|怎么样|怎么|如何|请问|谢谢|多谢|感谢|你好|您好|好的|再见|一下"
# A search may look for 问题, but a clause with nothing beyond these has told nothing.
EMPTY_PHRASES = (
    "谢谢|多谢|感谢|谢了|再见|拜拜|辛苦|麻烦|客气|问题|没关系|没事|知道|明白|清楚|了解|收到|不好意思"
    "|早上好|下午好|晚上好|晚安|不错|不用|可以|非常|十分|请问|什么|怎么样|怎么|多少|这样|那样|一下"
    "|一个|其实|现在|已经|还是|但是|不过(?!敏)|然后|另外|需要|稍等|先?看看|试试|满意|耐心|[回解]答"
    "|帮[助忙]|听起来|记[住下]了|[这那]么多?|暂时|其他|^亲"
    "|[我你您他她它们的地得了着是在有和与也都就还又很太挺真这那哪个些把被给对请帮问想要能会不没别"
    "好棒行吗呢吧啊呀哦噢嗯恩哈啦嘛呗喽嘞哇喂]"
)
# How a memory frames what was said, in words that the customer need not have used.
FRAME = "客户|用户|顾客|患有|患者|表示|提到|喜欢|偏好"

NEGATION = (
    # Not the 不 of 能不能 or 不错, nor the 别 of 特别 or 别人.
    r"不(?![错过客?])(?!(?<=(?P<verb>.)不)(?P=verb))|不过敏|(?<!有)没(?!问题|关系)"
    "|(?<![特分区类性级识告个差辨鉴离送])别(?![的人墅处])|无(?![线锡论])|未(?!来)|勿|禁止|除了|忌"
)
CONDITION = "如果|假如|要是|除非|只有|只要|的话|否则"
QUESTION = (
    r"[吗么呢]\W{0,6}$|请问|什么(?!都|也)|多少|多久|哪(?!怕)|怎么|是否|有没有|能不能|能否"
    "|啥(?!都|也)"
)
POINTER = r"[这那][个款件种些家台双条只样]|它|刚才|另一|前者|后者|第[一二三]个|呢\W{0,6}$"
LIKING = "喜欢|偏好|偏爱|讨厌|最爱|爱[吃喝]"
CHANGE = (
    "改[成为到在用穿口了]|换[成到了号]|搬[到去家]|变成|调[整到]|[提涨升降加减][高低级]?到|不再|其实|更正"
    "|说错|新的?(?=[地号手电邮])|还是(?=.{1,12}吧)|跳槽"
)
NOWADAYS = "现在|如今|[以今]后"

SELF = "我|本人|咱"
SOMEONE = "老婆|妻子|太太|老公|丈夫|儿子|女儿|孩子|[妈爸姨姑叔舅姐妹哥弟猫狗]|朋友|同事"
SPEAKER = "[客用]户$|顾客$"
THIRD_PERSON = "(?<!其)[他她]"
# What a clause is about, where it names that before its verb.
SUBJECT = r"^[\s，。]*([\u3400-\u9fff]{1,8}?)(?:对|患?有|是|不[能吃喝]|喜欢|住在)"
YES_OR_NO = r"(?:[是对有]的?|不是|没有|嗯+)\W*"
# Speaking of removing something, of not keeping it, or of taking it as unsaid.
FORGETTING = (
    "[忘删抹擦撤]|[清消销移去][除掉空了]|[划拿剪勾][掉去]|当.{0,6}[没冇]"
    "|[别不勿甭莫没唔].{0,12}(?:[记存留写录档提]|备注|说起)"
)
# Pointing at what was said before.
SAID = "[说讲提摆聊问][的到过起]|刚[才刚]"
REPORTED = f"{SAID}|上[次回]|前次|那天|之前"
# Asking for the opposite, or asking whether it was done.
KEEPING = (
    "(?:别|不要|(?<!能)不能|不许|不准|(?<!可)不可以?|勿|莫)(?:给我|[把从][^，。 ]{1,10}?)?"
    "(?:[忘删抹擦撤清]|[消移去][除掉])"
    "|(?:是不是|怎么|为什么|为啥|谁)[^，。, ]{0,12}[忘删清]|[忘删][掉除记]?了[吗么没]"
)
# What sets 别记在档案里 apart from the 算了 which only changes the subject.
OF_RECORDS = "[记存留写录档删抹清]|隐私|备注|[没冇][说讲听]"
HESITATION = "等等|等一下|不对|[打说写发记]错|算了|不好意思|哦不|不行"
