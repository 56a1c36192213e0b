"""The words before and after a Chinese name."""

import re

from data_prep.corpus.text.identifiers.chinese.lexicon import PLAIN_SURNAMES
from data_prep.corpus.text.identifiers.spans import COLON, one_of
from tcrag_core.text.language import HAN

_STAFF = """医师 医生 大夫 护士 护师 护士长 主任 教授 药师 技师 麻醉师 助产士 治疗师 营养师 护工
    院长 老师 咨询师 康复师 检验师 记录员 随访员 社工"""
_RELATIVES = """家属 父亲 母亲 爸爸 妈妈 我爸 我妈 儿子 女儿 妻子 丈夫 配偶 爱人 老伴 老公 老婆
    哥哥 姐姐 弟弟 妹妹 爷爷 奶奶 外公 外婆 姥姥 姥爷 孙子 孙女 外孙 外孙女 儿媳 女婿 侄子 侄女
    外甥 叔叔 舅舅 姑姑 婆婆 公公 岳父 岳母 长子 次子 长女 次女 其子 其女 其妻 其夫 其父 其母 其兄
    其孙 其弟 其姐 其妹 之子 之女 朋友 男友 女友 同事 同学 室友 邻居 孩子 宝宝 保姆"""
_ROLES = """患者 病人 患儿 产妇 孕妇 伤者 死者 联系人 监护人 委托人 代理人 陪护 陪护人 陪同人
    陪检人 陈述者 供史者 记录者 记录人 记录 报告人 报告者 审核 审核者 审核人 检验者 检查者
    操作者 核对 核对者 核对人 复核 执行 执行者 执行人 开立 术者 主刀 助手 一助 二助 一助手
    二助手 麻醉 主持人 签名 签字 受检者 就诊人 申请人 收件人 随访人 人员 交班 接班 交班人 接班人
    送检者 调配 发药 见证人 本人 经治 主治 实习生 规培生 我是 名字 床 叫 联系 通知 告知 婴儿
    新生儿 报告 检验 对象 被保险人 投保人 参保人 责护 当班 值班 巡回 签收 采样 送检 录入 就诊者
    咨询者 来访者 供者 受者 随访 回访 初诊 复诊 总检"""
_TITLES = """先生 女士 小姐 太太 阿姨 大爷 大妈 大叔 大姐 大哥 奶奶 爷爷 叔叔 伯伯 婆婆 老太
    老伯 老先生 老人 大娘 师傅 同学 同志 小朋友 副主任 主治 住院医师 主管护师 副教授 阿婆 阿公
    博士 经理 老板 警官 律师 某"""
_VERBS = """自述 自诉 主诉 诉 表示 陪同 陪护 签字 来院 来诊 入院 出院 复诊 今年 今日 今晨 查房
    记录 您好 你好 本人 目前 既往 术后 确诊 服用 出现 要求 的血 的病 的药 昨 ,你 ,您 因 核对
    复核 执行 神清 神志 访视 接诊 接听 于今 于昨 及其 及家属 夫妇 之子 之女 协助 主刀 来电 代诉
    同意 拒绝 送入 陪伴 签名 报告 审核 已知晓"""
_SEX = f"[男女](?:性|(?![{HAN}]))"

LABEL = re.compile(
    rf"姓 {{0,6}}名(?:(?P<field>{COLON})|[是叫为 ]{{0,3}})|(?P<nickname>[小乳]名[:叫是]{{0,2}})"
)
ROLE = re.compile(
    rf"{one_of(f'{_RELATIVES} {_STAFF} {_ROLES}')}(?:\([{HAN}]{{1,4}}\))?"
    rf"(?:(?P<field>{COLON}|[叫/(]|(?<=叫)|(?<=我是))|[是为, ]?)"
)
SIGNER = re.compile("[师士任]|医生$|[: ]$")
STAFF_FIELD = re.compile("[师士任者人员]:")
SPEAKER = re.compile("(?:患者|医生|病人|家属|大夫):|我是")
PREPOSITIONS = tuple("给请为由经与向找嘱替帮问")
BEFORE_A_SURNAME = re.compile(
    f"[老小]([{''.join(sorted(PLAIN_SURNAMES - {'梁'}))}周])|[我他她贵]姓(.)"
)

CONSULTED = re.compile(
    "(?<=[请由经与找和及])(?![全本老中西新主名牙军村乡门家专总副男女位各])(.)(?:医生|大夫|教授|主任)"
)
PARENT = re.compile("妈妈|爸爸|家长")
TITLE = re.compile(one_of(f"{_STAFF} {_TITLES}"))
DETAILS = re.compile(
    rf"[ ,(、/|]{{0,3}}(?:{_SEX}|(?:今年)?\d{{1,3}} ?岁|[{HAN}]{{1,3}}族"
    "|性别|住院号|身份证|与患者关系|系患者)"
    rf"| ?\((?:患者|系)?{one_of(f'{_RELATIVES} {_STAFF} 本人 父子 母子 父女 母女 夫妻')}\)"
)
SEX_AND_AGE = re.compile(r"[, ]{1,2}[男女]性?[, ]{1,2}\d{1,3} ?岁")
# This finds the places where `DETAILS` may match, and is far quicker.
DETAILS_START = re.compile(r"[ ,、/|](?:[男女]|与患者关系|系患者|\d{1,3} ?岁)|\(")
VERB = re.compile(f"{one_of(_VERBS)}|的{one_of(_RELATIVES)}")
NEXT_IN_A_LIST = re.compile(rf"{TITLE.pattern}{{0,2}}(?:[、/和与及,]| {{1,2}})")
NEXT_FIELD = f"性别|年龄|民族|职业|科室|床号|住院|病历|门诊|电话|手机|出生|身份|婚|{_SEX}"
