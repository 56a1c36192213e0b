# Model-written. An allergy to one drug of a class counts for all of it. Each class has patterns, in
# lower case, for its own `names` and for its `members`. A member is matched as a whole word in
# English, or its plural, by the label of names.yaml if it has one, and anywhere in Chinese. This is not complete.
penicillins:
  names: [penicillin, pcn, 青霉素]
  members: ['[a-z]*cillin', co-amoxiclav, augmentin, tazocin, zosyn, amoxil, unasyn, pen v, 西林]
cephalosporins:
  names: [cephalosporin, 头孢]
  members: ['ce(?:f|ph)[a-z]{2,12}(?:in|ine|ime|one|or|ir|il|ole|em|an)', keflex, rocephin]
carbapenems:
  names: [carbapenem, 碳青霉烯]
  members: ['[a-z]+penem', 培南]
beta-lactams:
  names: ['(?:beta|β|b)[ -]?lactam', 内酰胺]
  includes: [penicillins, cephalosporins, carbapenems]
sulfonamide antibiotics:
  names: ['sul(?:f|ph)(?:a|onamide)', 磺胺]
  members: ['sul(?:f|ph)a(?:methoxazole|diazine|salazine)', co-trimoxazole, cotrimoxazole, bactrim, septra, septrin, tmp-smx, 新诺明]
macrolides:
  names: [macrolide, 大环内酯]
  members: ['[a-z]+thromycin', 红霉素, 阿奇霉素, 克拉霉素]
quinolones:
  names: ['(?:fluoro)?quinolone', 喹诺酮]
  members: ['[a-z]+floxacin', 沙星]
tetracyclines:
  names: [tetracycline, 四环素]
  members: ['[a-z]+cycline', 环素]
aminoglycosides:
  names: [aminoglycoside, 氨基糖苷]
  members: [gentamicin, amikacin, tobramycin, streptomycin, neomycin, 妥布霉素, 链霉素]
glycopeptides:
  names: [glycopeptide, 糖肽]
  members: [vancomycin, teicoplanin, 替考拉宁]
NSAIDs:
  names: [nsaid, 非甾体]
  members: [aspirin, naproxen, indometacin, indomethacin, ketorolac, '[a-z]+(?:profen|fenac|oxicam)', 洛芬, 昔康, 吲哚美辛]
ACE inhibitors:
  names: ['ace[ -]?i(?:nhibitor)?', 转换酶抑制剂]
  members: ['[a-z]{3,}pril', 普利]
statins:
  names: [statin, 他汀类]
  members: ['[a-z]+vastatin', 伐他汀]
opioids:
  names: ['opi(?:oid|ate)', 阿片]
  members: [morphine, codeine, diamorphine, tramadol, fentanyl, '[a-z]+(?:codone|morphone)']
heparins:
  names: [heparin, lmwh, 肝素]
  members: ['[a-z]+parin']
