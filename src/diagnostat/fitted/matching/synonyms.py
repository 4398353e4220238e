"""What hospitals call the same thing. These only order a question's choices."""

import re
from collections.abc import Callable

from diagnostat.tables.typing.cells import label_key, narrow

# An abbreviation with two common meanings, such as PCT, is under both.
_COLUMNS = """
age 年龄 年齡
sex gender 性别 性別
height ht 身高
weight wt bodyweight 体重 體重
bmi bodymassindex 体重指数 体质指数 身体质量指数
smoker smoking smoke 吸烟 吸烟史 抽烟 吸菸
alcohol drinker drinking 饮酒 饮酒史
diabetes dm 糖尿病 糖尿病史
hypertension htn 高血压 高血压病 高血压史
sbp systolic systolicbloodpressure 收缩压
dbp diastolic diastolicbloodpressure 舒张压
heartrate hr pulse 心率 脉搏
respiratoryrate rr 呼吸频率 呼吸
temperature temp 体温
spo2 oxygensaturation 血氧饱和度
albumin alb 白蛋白 清蛋白
globulin glb glo 球蛋白
prealbumin pa palb 前白蛋白
totalprotein tp 总蛋白
bilirubin bili tbil tbili tb totalbilirubin 总胆红素 胆红素
directbilirubin dbil 直接胆红素
indirectbilirubin ibil 间接胆红素
alt gpt sgpt alanineaminotransferase 谷丙转氨酶 丙氨酸氨基转移酶
ast got sgot aspartateaminotransferase 谷草转氨酶 天冬氨酸氨基转移酶 天门冬氨酸氨基转移酶
alp akp alkphos alkalinephosphatase 碱性磷酸酶
ggt γgt gammagt 谷氨酰转肽酶 γ谷氨酰转肽酶 γ谷氨酰转移酶 谷氨酰转移酶
ldh lactatedehydrogenase 乳酸脱氢酶
creatinine cr scr crea cre creat 肌酐
urea bun ureanitrogen 尿素 尿素氮
uricacid ua urate 尿酸
egfr gfr 肾小球滤过率 估算肾小球滤过率
glucose glu fbg fpg fastingglucose 血糖 葡萄糖 空腹血糖
hba1c a1c 糖化血红蛋白
cholesterol chol tc cho totalcholesterol 总胆固醇 胆固醇
triglycerides triglyceride tg trig 甘油三酯 三酰甘油
hdl hdlc 高密度脂蛋白 高密度脂蛋白胆固醇
ldl ldlc 低密度脂蛋白 低密度脂蛋白胆固醇
sodium na 钠
potassium k 钾
chloride cl 氯
calcium ca 钙
magnesium mg 镁
copper cu 铜
lactate lac 乳酸
haemoglobin hemoglobin hb hgb 血红蛋白
haematocrit hematocrit hct 红细胞压积 红细胞比容
wbc whitecells whitebloodcells leukocytes 白细胞
rbc redcells redbloodcells 红细胞
platelets platelet plt 血小板
plateletcrit pct 血小板压积
neutrophils neutrophil neut neu 中性粒细胞
lymphocytes lymphocyte lymph lym 淋巴细胞
monocytes monocyte mono 单核细胞
crp creactiveprotein c反应蛋白
procalcitonin pct 降钙素原
esr 血沉 红细胞沉降率
prothrombintime protime prothrombin pt 凝血酶原时间
inr ptinr 国际标准化比值
aptt 活化部分凝血活酶时间
fibrinogen fib fbg 纤维蛋白原
ddimer dd d二聚体
troponini ctni tni 肌钙蛋白i
troponint ctnt tnt 肌钙蛋白t
bnp 脑钠肽 b型利钠肽
ntprobnp n末端脑钠肽前体
lvef ef ejectionfraction 射血分数 左室射血分数
afp alphafetoprotein 甲胎蛋白
cea 癌胚抗原
psa 前列腺特异性抗原
tsh 促甲状腺激素
ferritin 铁蛋白
ascites 腹水
oedema edema 水肿
hepatomegaly hepato 肝大 肝肿大
spiders 蜘蛛痣
cirrhosis 肝硬化
stage 分期
grade 分级
death died dead 死亡
recurrence relapse 复发
outcome status 结局 状态
time followup followuptime futime 随访时间 生存时间
"""
_LABELS = """
yes y true present positive pos + 是 有 阳性 陽性
no n false absent none negative neg - 否 无 無 阴性 陰性
male m man 男 男性
female f woman 女 女性
dead died death 死亡
alive survived 存活 生存
low 低
mid middle medium intermediate 中
high 高
mild 轻 轻度
moderate 中度
severe 重 重度
left 左 左侧
right 右 右侧
never 从不
former 已戒
i i期 i级
ii ii期 ii级
iii iii期 iii级
iv iv期 iv级
"""
_AROUND = re.compile(
    r"^(?:serum|plasma|blood|血清|血浆|是否|血(?=[钠钾氯钙镁肌尿]))|(?:count|计数|浓度)$"
)


def name_key(name: str) -> str:
    """Without its unit, its specimen, its case and its spacing. A percentage is not a count.

    >>> name_key("Serum albumin (g/L)"), name_key("血小板计数")
    ('albumin', '血小板')
    """
    bare = re.sub(r"[(\[](?!%[)\]]).*?[)\]]", "", narrow(name)).strip() or name
    key = re.sub(r"[^\w%]|_", "", label_key(bare))
    return _AROUND.sub("", key) or key


def _groups(lines: str, key: Callable[[str], str]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for words in map(str.split, lines.strip().splitlines()):
        for word in words:
            found.setdefault(key(word), set()).add(words[0])
    return found


_OF_COLUMNS, _OF_LABELS = _groups(_COLUMNS, name_key), _groups(_LABELS, label_key)


def column_meanings(name: str) -> set[str]:
    """Also of each language's part, in a name such as 白蛋白ALB."""
    key = name_key(name)
    parts = [_OF_COLUMNS.get(name_key(p), set()) for p in re.findall(r"[ -~]+|[^ -~]+", key)]
    return _OF_COLUMNS.get(key) or (set.intersection(*parts) if parts else set())


def label_meaning(label: str, column: list[str]) -> str:
    """1 means yes only in a column of 0 and 1, since 1 and 2 are used either way round."""
    key = label_key(label)
    if {*map(label_key, column)} <= {"0", "1"} and ("0" in map(label_key, column)):
        return "yes" if key == "1" else "no"
    return min(_OF_LABELS.get(key, {key}))
