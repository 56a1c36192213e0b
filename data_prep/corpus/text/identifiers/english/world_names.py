"""Names that are frequent in the world, as they are spelt in English. The lists are model-written.

They add to Faker's, which has many languages only in their own script.
"""

import re

GIVEN = """aaliyah aarav aarti abdi abdul abdullah abdullahi abebe abena abhishek abimbola abubakar
    adaeze adaora adebayo adel adeola aditi aditya adnan adwoa agnieszka ahmad aiko aisling ajay
    akash akiko akira akosua alejandra aleksandra alexei alhassan alina amadou amal amara amina
    aminata amir amira amit anand ananya anastasia andrei anh anika anil anjali ankit anwar anya
    aoife arash aria arif arjun arun asha ashok asif asma astrid ayaan ayesha ayodele ayumi aziz
    babak babatunde bao bashir bilal bogdan boris bukola caoimhe chiamaka chidi chidinma chinedu
    chinonso chioma chipo ciara cian dariusz darnell dawit deepa deepak deshawn dev devi dimitri
    dimitrios dinesh divya dmitri dmitry duc efua eilidh ekaterina eleni emeka emre eoin esi esra
    faisal farah farhan farid farida farzana fatma fatou fatoumata femi folake freya funke funmi
    ganesh gaurav geeta giorgos gurpreet habib hadiza hafsa halima hamid hamza hana hanh hans
    harpreet haruki haruto hassan hien hiro hiroshi hoa huda huong ibrahim idris ifeanyi ifeoma igor
    ikechukwu ilya imani imran ines ingrid ioana iqbal irina isha ishaan isla ismail ivana jamal
    jamila jaspreet javed jin jiho jun jyoti kabir kamal kamala kareem karim karthik kasia katarzyna
    katya kavita kavya keiko keisha kenji khadija khalid khalil kiran kofi kojo kostas krishna
    kwabena kwaku kwame kyoko lakshmi lan lars latisha latoya laxmi layla leila leilani lerato
    lindiwe ling linh luca ludmila luka magda mahesh mahmoud maeve malik mamadou manoj manpreet
    mariam maryam mateo meena meera mehdi mehmet mei mikhail milos minh mohamed mohammad mohan moshe
    moussa mustafa nadia nadir naledi naoko naomi nasir nasrin natalya naveen navid neha ngoc ngozi
    niamh nikhil nikolai nikos nisha nkechi nneka nnamdi nomvula noor nour nur obinna oisin oksana
    olamide oleg oleksandr olena olumide olusegun oluwaseun oluwafemi omari orla osman padma padraig
    parisa parveen pavel phuong pooja pradeep prakash pranav preeti priyanka quang rahul raj rajesh
    rajiv rakesh ramesh rana rania rashid ravi rekha reza ritu riya rohan rohit roisin sabina sachin
    sadia saeed sagar said saira sakura salim salma sameer samir samira sana sandeep sanjay saoirse
    sara satoshi seamus sergei seo shabnam shanice shirin shreya sina sinead siobhan sipho siti
    sneha soo soraya sunil sunita suresh sven svetlana swati tadhg takashi takeshi tamar tanvir
    tariq tatiana temitope tendai thabo thandi thandiwe thanh thao thi tomasz trang tuan tunde uche
    uma usha usman vijay vikram viktor vinod vivek vladimir waleed wanjiru wei xavier xin yasir
    yasmine yaw yetunde yolanda yosef youssef yuki yuko yuri yusuf zahra zain zainab zanele zara
    zayn zeynep zoltan zubair"""
FAMILY = """abdi abdullah abubakar acheampong adebayo adeleke adeyemi afolabi agarwal akhtar akinola
    appiah asante aydin aziz balogun banerjee bhatt bhattacharya boateng bose chatterjee chaudhry
    cho choi chopra choudhury chowdhury demir desai deshpande diallo dlamini dogan eze farah farouk
    ghosh haddad hakimi hashemi hassan hoang hosseini hossain huynh hwang ibrahim iqbal ivanov
    ivanova iyer jang joshi jung kamara kang kapoor karimi kaur kaya khalil khoury khumalo kovac
    kovalenko kowalski kowalczyk krishnan kuznetsov lim mahmoud mansour mbeki mehta menon mensah
    mokoena moyo mukherjee mwangi naidoo nair nasser ndlovu ng ngo novak nowak nwachukwu nwosu obi
    odhiambo ogunleye okafor okeke okonkwo okoro okoye oyelaran osei owusu ozturk papadopoulos
    petrov petrova pham phan pillai popescu popov qureshi rahimi rahman raman rao reddy sahin saleh
    sandhu shevchenko siddiqui sidhu sokolov subramanian tan teo tesfaye traore truong venkataraman
    verma volkov yadav yilmaz yoon"""
# The second half of a Korean given name, as in Sung-min.
_KOREAN_SYLLABLES = "min jun joon ho woo hee jin young hyun soo su yeon eun hoon ji mi ah ja"
KOREAN_ENDINGS = tuple(f"-{syllable}" for syllable in _KOREAN_SYLLABLES.split())
# A given name in pinyin has two syllables, of which one opens as no English syllable does.
_SYLLABLE = "(?:[zcs]h|[b-df-hj-np-tw-z])(?:[iu]?(?:a[io]?|e[i]?|ou?)|[iu])(?:ng?)?"
PINYIN = re.compile(f"(?=.*(?:zh|xi[aeu]|xu|qi|jia|guo|hui)){_SYLLABLE}-?{_SYLLABLE}")
