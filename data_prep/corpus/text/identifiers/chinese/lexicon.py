"""The characters of Chinese names, and the words of the language.

The surnames are Faker's, the dictionary is jieba's, and the other lists are model-written.
"""

import re
from functools import cache

from data_prep.corpus.text.identifiers.spans import one_of
from tcrag_core.text.language import HAN

COMPOUND_SURNAMES = tuple(
    """欧阳 司马 上官 诸葛 东方 皇甫 尉迟 公孙 慕容 长孙 宇文 司徒 司空 夏侯 令狐 轩辕 端木 独孤
    南宫 西门 呼延 申屠 闻人 澹台 濮阳 淳于 钟离 万俟 赫连 太叔 拓跋 百里 东郭 左丘 完颜""".split()  # noqa: SIM905
)
# These are seldom anything but a surname.
PLAIN_SURNAMES = frozenset(
    "王李张刘陈杨赵吴徐孙朱胡郭郑梁宋邓韩冯曹彭肖萧董潘袁蔡蒋杜魏吕丁卢姚沈崔谭陆范汪廖韦贾邹孟秦"
    "邱侯尹薛闫阎郝龚邵赖覃樊邢乔伍庞倪聂翟殷詹耿俞阮柯裴霍翁冉骆靳鲍祁滕褚娄窦戚岑晏瞿佟臧闵邬卞"
    "姬栾隋刁寇甄虞佘邝鄢冼蔺罗林何唐傅姜熊黎陶贺葛鲁岳谢许"
)
# These are frequent as surnames, and as words.
USUAL_SURNAMES = frozenset(
    "周黄马高白方金石江田叶苏程钟夏毛顾万钱严武莫孔汤温康施牛安齐易段雷龙史戴洪文颜庄章兰焦柳梅童"
    "凌纪苗蓝辛欧华蒲饶牟艾穆卓项芦麦柏桂米涂谷盛包柴屠尤舒尚符毕季屈卜席卫宗苟仇巫桑郎丛仲敖巩池"
    "匡鞠荆冀郁胥储栗谌奚粟喻"
)
FREQUENT_SURNAMES = PLAIN_SURNAMES | USUAL_SURNAMES
# These are frequent as surnames, and far more so as grammar.
GRAMMAR_SURNAMES = frozenset("于曾任余常向付左关")
_RARE_SURNAMES = frozenset("时单商代钮邴郜郇缪訾逄綦蒯禤沐习宓郗仝亓芮邰昝逯闾厍阚璩")
USUAL_GIVEN = frozenset(
    "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华建国志玉兰红梅萍燕鹏辉玲婷雪琳晓小海波斌宇浩"
    "凯俊峰健丹莉慧颖倩欣怡佳嘉淑珍凤春荣德福永庆东亮飞鑫云芬琴文武民祥瑞鸿宏辰晨旭昊雨虹梦雅雯婉"
    "妍媛娇婧娅娥姗珊琪琦瑶璐瑜瑾璇琼莹晶蕾薇菲萌萱蓉莲菊芝芸茜茹蕊梓涵轩睿哲博毅彬兵坤帅帆楠翔翠"
    "豪龙洁悦娴婕岚曦钰铭骏蓓彤林琛璋鹃馨"
)
GIVEN = USUAL_GIVEN | frozenset(
    "新生金银宝贵森松柏山江河湖泉清源泽润洪光耀阳天星月雷霆露冰思诗书画姝妮嫣玮珂珠荷芹花香苗芷若"
    "荟子紫恒诚信义仁礼智忠孝贤良善美爱惠恩慈安宁康泰乐欢兴盛昌达成功立胜利振卫保家邦世正学才彦俐"
    "伦伯仲元兆先克冬凡凌劲勤友双君启和喜坚培增士奇奕威宗定宜宸容寿少展岩峻崇巍川希广延弘彩彪影心"
    "忆怀愉扬承敬斐方旺昆昕映昭晖晗晴曼朋朗朝杉杏枫柳栋树根桐桃梁棠榕殿毓水汉沐沛治津浚淇淼添渊湘"
    "溪滨满漫潇灵灿炜炳烨焕煜熙玥环珏琨甜田登益盈碧祖禄禹秋秉程穗竹笑筱素绍继维绮羽翰耘聪胤腾航舒"
    "艺芃茂荔菁萧葵蔚虎蝶裕语诺谦贝财贞越跃辛运进远连迪逸道郁钊钢钦钧铁锋锐锡锦镇长闻雁雄霖霏青靖"
    "韬韵顺颂风馨驰高魁鸣鹤麒麟黎一亚京亭亦佩依俏传冠凝力勋卓占厚发可叶向啸园圆如妙姣娣孟守富尔尚"
    "屹峥巧常年庭开念恺悠惟慕懿招捷斯晋景曙来杨果柔栩楚歌沁洲浪淳渝然熠爽玛珺瑛璟畅百皓真祺秦竣筠"
    "纯缘群翊臣舟芊苏菡萃蕴衡言谊贻赫轶铃阔陶隆雍震靓韶颜馥骁齐丰之乾亨伊伶佑全其冲千南同吉墨大存"
    "宪寅岭柱梦堂奎炎珮儿令音野实修升朴贺侠蕙熹睦烈茵茉莎妹遥"
)
# Uyghur, Tibetan and Mongolian names are spelt with these.
FOREIGN_SOUNDS = frozenset(
    "阿巴尔斯特哈古丽买提木扎西卓玛次仁旦增格桑尼达瓦多吉艾努热依娜乌其拉布图洛"
)
# After a surname and one character, these go on with the sentence.
GRAMMAR = frozenset(
    "的了是在有无因于与及或等为由从到对把被给让向已未不没也都就还又再曾将要需应能会说诉称述问来去"
    "自系现今昨前后时上下中内外入出住行予查做患伴呈者男女岁床号氏某们吗呢吧啊呀您你我他她它这那每"
    "共均仍则即并但且和同之以可如该此各约近多少左右两至按经用服吃打带看送陪签代处病症痛炎癌药片针"
    "术科院部性型期量度个次位名请好找叫跟帮很太最比较才刚正总只过着得地头腹胸腰咳发血尿便"
)
# A name before one of these is an eponym, a remedy or a place.
NO_PERSON_AFTER = re.compile(
    "氏|综合[征症]|[病征症](?![情史历人房区案理状例程床假重危逝])|试验|评分|量表|分[级型期]|细胞"
    "|(?<=高敏)[A-Za-z肌]|[法汤散丸膏胶酸碱素苷醇](?![律步])|颗粒|注射液|现象|畸形|憩室|肉芽肿|口服液|[省市县镇村路街区]|医院|大学|杆菌|病毒"
)
# These herbs, drugs, eponyms and findings are spelt as a person's name is.
NO_NAME = re.compile(
    one_of("""徐长卿 刘寄奴 何首乌 杜仲 罗汉 王不留 胡黄连 胡桃 丁香 朱砂 陈皮 陈香 林可霉
    罗红霉 罗格列 罗哌 杜冷丁 姜黄 葛根 葛花 罗布麻 金银花 白芷 白芍 黄芩 黄连 黄莲 石菖蒲
    夏天无 金樱子 马钱子 苏子 白芥子 白花蛇 龙胆 赖诺普 贺普丁 贺维力 罗氏芬 霍香 洪恩 金水宝
    安博维 康泰克 安宫 霍奇金 范德华 韦伯 罗杰斯 鲍曼 雷诺 马凡 马方 库欣 杜兴 柯兴 李斯特
    韦尼克 张力 窦道 窦根 窦房 窦性 罗音 胡子 孙子 黎明现象 陆军 王道 杨梅疮 白天 安静 安宁 康复
    高兴 周末 温水 高龄 文明 谢谢 祝健 丁卡因 丁螺 桑叶 桑白皮 郁金 舒乐安 舒喘灵 常规 丁肝
    阿德福 利福 华法 巴氯 舒必利 白消安 谷维素 罗通定 桂利嗪 舒林酸 米诺 蒲公英 金莲花 熊胆 熊猫
    罗圈腿 高凝 高功能 高雄激 高年 韦格纳 梅克尔 麦克尔 柯莱斯 柯萨奇 尤文肉 贾第 孟德尔 林格
    全科 儿科 高级 本科 高中 金牌 白班 文化 卫生 高原 水平 鲍恩 鲍温 马德隆""")
)
IS_HAN = re.compile(f"[{HAN}]")
_LONGEST_WORD = 5


@cache
def surnames() -> frozenset[str]:
    from faker.providers.person.zh_CN import Provider

    listed = frozenset(name for name in Provider.last_names if len(name) == 1)
    return listed | FREQUENT_SURNAMES | GRAMMAR_SURNAMES | _RARE_SURNAMES


def word_length(text: str, start: int) -> int:
    """The length of the dictionary's longest word at `start`, or 0 if it has under two."""
    import rjieba  # Its dictionary takes a moment to load.

    for length in range(min(_LONGEST_WORD, len(text) - start), 1, -1):
        word = text[start : start + length]
        if word.isalpha() and rjieba.has_word(word):
            return length
    return 0


def is_listed_person(word: str) -> bool:
    """Whether the dictionary has this word as a name. It says so of 康复 and 甘露醇 too."""
    import rjieba

    return bool(rjieba.tag(word, False)[0][1].startswith(("nr", "nz")))


def is_a_noun(word: str) -> bool:
    """A word that the dictionary lacks counts as a noun."""
    import rjieba

    return not rjieba.has_word(word) or rjieba.tag(word, False)[0][1].startswith("n")


def word_before(text: str, start: int) -> str | None:
    """The word that ends at `start`. It is None inside a word, as at the 张 of 紧张."""
    import rjieba

    if start == 0 or not IS_HAN.match(text, start - 1):
        return ""
    place = max(0, start - _LONGEST_WORD)
    piece = text[place : start + _LONGEST_WORD].encode(errors="replace").decode()
    for word in rjieba.cut(piece, False):
        place += len(word)
        if place >= start:
            return str(word) if place == start else None
    return None
