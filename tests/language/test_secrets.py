import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from language.secrets import MEMORY, WITHHELD, Masker, could_be_same, has_secret

CASES = json.loads((Path(__file__).parent / "secrets.json").read_text())["cases"]


def stored(turns):
    """Each turn as it is stored when it comes in a request of its own."""
    log = []
    for role, text in turns:
        chat = Masker()
        for earlier_role, earlier in log[-MEMORY:]:
            chat.hear(earlier, earlier_role)
        log.append((role, chat.mask(text, role)))
    return [text for _, text in log]


@pytest.mark.parametrize(
    "chat",
    [
        "The charging pin is bent, order 4471",
        "密码锁坏了，订单A7731",
        "I forgot my password and my iPhone15 is broken",
        "My password was stolen last week",
        "My password is the same as before",
        "Code aB3x",
        "Can you verify 771204 for me?",
        "I'm jdoe42 and my password won't work",
        "bot: Please keep your password safe. | awesome",
        "The default PIN is 0000",
        "I forgot my password | bot: What is your username? | jdoe42",
        "bot: Your password was reset. Anything else? | peanuts",
        "bot: Never share your password. | Understood",
        "我的密碼是 <Qx7788aa>",
        "验证码<８８２３>",
        "验证码是<八八二三>",
        "密码是“<蓝鲸座>”",
        "My password is <hunter22>. I live in Porto, order A7731, kettle K2-pro300.",
        "my password is <Password123!>",
        "my password is <123456> and my order is 778812",
        "my password is <correct horse battery staple>",
        "my password for the app is <tiger>",
        "<hunter2> is my password",
        "PIN <4471>, 5582 is the order",
        "My username is jdoe42 and password <hunter22>",
        "My login is jdoe / <hunter22>",
        "bot: What is your password? | hold on | bot: Sure | <Sunflower 4471 Tango>",
        "bot: What is your PIN? | <4471> | bot: <4471> is correct. Your balance is 1250.",
        "My password is <hunter22> | bot: I logged in with <hunter22>, and A7731 ships today.",
        "My password is <sunflower> | bot: Got it, <sunflower>. Thanks, Maria.",
        "我的密码是<abc123> | bot: 好的，<abc123> 已记录。您的iPhone15明天到。",
        "bot: Enter the code we sent | <482913> | bot: Thanks | I also want to send back 771204",
        "bot: Enter the code we sent | <482913> | bot: Wrong. | sorry, <482931>",
        # Names that are mistyped, described or vague.
        "my passowrd is <tulip88>",
        "验政码<447192>",
        "bot: Please read me the six digits we just texted. | <482913>",
        "bot: What's the code? | <4471>",
        "bot: What's the code on the voucher? | 482913",
        "the code is <4471>",
        "The gate code is 4412",
        "文件是加密 AES256 的",
        # What may stand between a name and its value.
        "驗證碼係<4471>，張單係HK771204",
        "验证码收到了，<4471>",
        "The password that I have been using on this account for years is <Fern1952>.",
        "bot: I made you a password of <Kq7!ember>.",
        "here is the otp for the bank transfer<482913>",
        "backup codes: <8h2k-99qp> <x7lm-22ab> and <p0o9-i8u7>",
        "forgot my pin, I spent 1299 last week",
        "the pin reader in aisle 1204 is dead",
        "flyer 447192 pin <4471>",
        "a text from 60611 wants my pin",
        "校验码是<K8D3XA>",
        "<Qx7788aa>这个密码登不上",
        # Measures, and the numbers of another sentence.
        "bot: Your password must be 8-20 characters.",
        "支付密码输完扣了2999",
        "My PIN code is 560034, do you deliver there?",
        "pin 13 on the board reads 3300 mV",
        "After entering my password I get 0x80070005",
        "Where is the CVV on an Amex? I'm paying 350",
        # A secret that the customer lacks is given only in so many words.
        "MacBookAir2020开机密码忘了",
        "忘记密码了，用的iPad10",
        "密码忘了，可能是<wang1988>",
        # Plain words.
        "my password is incorrect every single time",
        "the password is <blue river in spring>, with spaces",
        "my password is <marmalade> as far as I remember",
        "密码<sunflower>登不上",
        "bot: What's your password? | its <sunflower> but it fails",
        "bot: What's your password? | wife knows it",
        "The problem is my password",
        # Answers and echoes, until the bot asks for something else.
        "bot: And your PIN? | sorry, I was driving and could not look it up, anyway <4471>",
        "bot: What is your PIN? | <4471> | bot: That's not right. | oh then <4417>",
        "验证码<4471> | bot: 抱歉，<4471>已失效。",
        "my pin is <4471> | bot: Verified. I've added 1500 gems.",
        "bot: Enter the code | <482913> | bot: I see 2 orders: 558201 and 558202.",
        "bot: Enter the code | <482913> | bot: Thanks. Your student number? | 447192",
        "bot: 请勿透露密码。请问订单后六位是？ | 390127",
        "bot: 密码已重置，还有其他问题吗？ | Mate60有货吗",
        "I can't get the code | bot: What are the last 4 digits of your phone? | 8832",
        "I lost my PIN | bot: Can you confirm your date of birth? | 19870312",
        "bot: 请提供验证码 | 收不到 | bot: 那您的学号是？ | 20190312",
        # What is asked for last is what gets answered.
        "bot: I don't need your password, just the loyalty number. | 550872",
        "bot: 验证码不用给我，我只要您的房间号 | 1208",
        "bot: I've sent the code. Meanwhile, what's your postcode? | 90210",
        "bot: Which account is the password for? | jsmith88",
        "bot: 输入密码后报什么错？ | E4012",
        "bot: 请问要重置密码的账号是？ | yang2020",
        "bot: I have your order number. What's the code? | <102938>",
        "bot: Please enter your PIN. I need it to confirm your identity. | <4410>",
        "bot: I've texted you a code. What does it say? | <771029>",
        "bot: I'll need your username and password. | tkim92 and <Seoul!2020>",
        "bot: 验证码不要告诉别人，请直接在这里输入 | <662019>",
        # Any noun may claim a value, but a verb does not.
        "OTP for loan 771203 never came",
        "employee jdoe2291 needs a new password",
        "会员zhangsan88想改密码",
        "Galaxy S23Ultra keeps asking for a password",
        "Send the code to +44 7700 900418 instead",
        "Do you deliver to PIN 560034?",
        "刷卡付的，凭证号5502917738460129",
        "The bank sent <662019> as the OTP",
        "the code is <4471> a minute ago",
        # Echoes of what an earlier request masked.
        "bot: Your PIN? | <5512> | bot: I'm afraid <5512> isn't what we have on file.",
        "bot: Your PIN? | <5512> | bot: Sorry, the bank rejected <5512>.",
        "my pin is <4410> | bot: Thanks. I've raised your limit to 5000.",
        "bot: Which password? | I put <snickerdoodle> | bot: I can't verify <snickerdoodle> here.",
        "密码是<doudoumao> | bot: <doudoumao>不符合规则，建议用chrome重试。",
        # Plain words that stand before their name, or have no link to it.
        "I always use <tangerinesky> as my password",
        "我一直用<tiantianxiangshang>当密码",
        "user bob, password <gingersnap>",
        "password issues, please call",
        "I changed my password yesterday",
    ],
)
def test_what_stands_in_angle_brackets_is_withheld_and_nothing_else(chat):
    turns = [
        ("assistant" if turn.startswith("bot: ") else "user", turn.removeprefix("bot: "))
        for turn in chat.split(" | ")
    ]
    said = [(role, re.sub("[<>]", "", text)) for role, text in turns]
    kept = [(role, re.sub("<.*?>", WITHHELD, text)) for role, text in turns]

    assert stored(said) == stored(kept) == [text for _, text in kept]


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("", "You took money from {} but nothing arrived"),
        ("", "I lost my order number, can you search by {}"),
        ("", "订单号忘了，用{}付的"),
        ("", "{}扣了钱还没发货"),
        ("", "帮我查一下{}"),
        ("", "please remove{}"),
        ("What's your order number?", "No clue, but I used {}"),
        ("Card number and CVV, please", "{}"),
    ],
)
def test_a_card_is_masked_amid_talk_of_other_things(question, said):
    *_, kept = stored([("assistant", question), ("user", said.format("4111111111111111"))])
    assert kept == said.format("************1111")


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("card 41111111 1111 1111", "card ************1111"),
        ("4111111111111111 12/27 123 Ann Lee", "************1111 **/** *** Ann Lee"),
        ("4111111111111111 exp 12/27 code 123", "************1111 exp **/** code ***"),
        ("4111111111111111 12/27, 250 dollars", "************1111 **/**, 250 dollars"),
        ("卡后面那三个数123", "卡后面那三个数***"),
        ("ORD4111111111111111", "ORD4111111111111111"),
    ],
)
def test_a_card_and_its_details_go_however_they_are_laid_out(said, kept):
    assert Masker().mask(said) == kept


def test_model_written_chats_are_masked_with_few_misses_and_false_alarms():
    misses, alarms = [], []
    for case in CASES:
        turns = [(turn["role"], turn["content"]) for turn in (*case["before"], case["message"])]
        *_, kept = log = stored(turns)
        said = turns[-1][1]
        if any(secret in kept for secret in case["secrets"]):
            misses.append(kept)
        if not all(words in kept for words in case["keep"] or ([] if case["secrets"] else [said])):
            alarms.append(kept)

        assert stored(zip((role for role, _ in turns), log, strict=True)) == log

    assert len(misses) <= 0.03 * sum(bool(case["secrets"]) for case in CASES), misses
    assert len(alarms) <= 0.01 * len(CASES), alarms


@given(
    st.from_regex(r"[A-Za-z][a-z]{3,8}[!@#$%&_]?[0-9]{1,4}[A-Za-z]{0,3}", fullmatch=True),
    st.from_regex(r"[A-Z]{0,3}[0-9]{5,12}", fullmatch=True),
    st.sampled_from(["My password is {}, order {}", "密碼改成{}，訂單{}", "pw: {}\nOrder no. {}"]),
)
def test_any_password_goes_and_the_order_beside_it_stays(password, order, said):
    assert Masker().mask(said.format(password, order)) == said.format(WITHHELD, order)


@given(
    st.text()
    | st.lists(
        st.sampled_from([*["pin", "密码", "is", "4471", "ß", "İ", "ﬁ", "²", '"', "["], " "])
    ).map("".join)
)
def test_any_text_can_be_masked(text):
    kept = Masker(contacts=True).mask(text)
    assert kept == text or WITHHELD in kept or "*" in kept or "[" in kept


def test_json_in_a_string_still_parses():
    given = {"user": "jdoe42", "pin": 4471, "note": "密码是abc123", "card": {"exp": "12/27"}}

    assert json.loads(Masker().mask(json.dumps(given))) == {
        "user": "jdoe42",
        "pin": WITHHELD,
        "note": f"密码是{WITHHELD}",
        "card": {"exp": "**/**"},
    }


def test_a_text_has_a_secret_before_and_after_it_is_masked():
    assert has_secret("My PIN is 4471")
    assert has_secret(f"My PIN is {WITHHELD}")
    assert not has_secret("I forgot my PIN")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Got it, [withheld].", "Got it, a.b1.", True),
        ("Use ************1111 now", "Use 4111 1111 1111 1111 now", True),
        ("Use ************1111 now", "Use ************2222 now", False),
        ("Use ************1111 now", "Use 4111 1111 1111 2222 now", False),
        ("[withheld]", "Where is my order?", False),
        ("Yes", "No", False),
    ],
)
def test_texts_that_differ_only_in_a_mask_could_be_the_same(one, other, same):
    assert could_be_same(one, other) == could_be_same(other, one) == same
