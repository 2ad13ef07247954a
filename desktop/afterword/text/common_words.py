"""Words that turn up in any prompt, in English or in programming. One of them alone says little."""

COMMON_WORDS = """
able above accept access account across act action active actual actually add address admin age agent ago agree ahead
air allow almost alone along already always amount another answer anyone anything anyway api app appear application
apply approach area argument around array art ask assume attempt author auto available avoid away back background bad
bar base basic become begin behaviour behavior behind believe below best better big bit black block blue board body book
border bottom box branch break bring broken brown browser bug build business busy button buy cache call came card care
carry case catch cause cell center centre change channel character chart chat check child choice choose city class clean
clear click client close cloud code cold collect collection color colour column come command comment commit common
company compare complete component computer condition config configure confirm connect connection consider console
constant contact contain container content context continue control convert copy core correct cost count country couple
course cover create current currently custom cut cycle daily dark data database date day dead deal debug decide deep
default define delete depend dependency describe description design detail develop developer development different
direct directly directory disable display doc document double down download draft draw drive driver drop due early easy
edge edit editor eight either element else email empty enable end engine engineer english enough ensure enter entire
entry environment error even evening event every everything exact exactly example except exception execute exist expect
explain export extra eye face fact fail failure fall false family far fast favorite favourite feature feed feel fetch
few field figure file fill filter final find fine finish fire first fit five fix flag flat floor flow focus folder
follow force forget form format forward found four frame free fresh friend front full fully function future game general
generate give given global go goal good great green grey gray ground group grow guess guide half hand handle happen hard
hate head header health hear heavy help hidden hide high history hit hold home hook hope host hot hour house however
human icon id idea ignore image implement import important improve include index info information initial input insert
inside install instance instead interest interface internal issue item job join jump keep key know label language large
last late later latest layer layout lead learn least leave left length less let letter level library life light like
limit line link list listen little live load local location lock log logic login long longer look loop lose lot love low
machine made mail main maintain major make man manage manager manual manually map mark master match matter max maybe
mean meet meeting member memory mention menu merge message method middle mind minimum minute miss mobile mode model
modify module moment money monitor month morning mouse move multiple must name native natural near need network never
new next nice night nine node non none normal note nothing notice null number object offer office often ok okay old one
online open operation option order origin original others otherwise output outside owner package page pair panel paper
parameter parent parse part particular partner party pass password past paste patch path pattern pay people per perfect
perform person personal phone pick picture piece pin place plain plan platform play player plugin plus point pool port
position possible post power practice prefer present press pretty prevent previous print private probably problem
process produce product production profile program progress project prompt proper properly property provide public pull
purpose push put python query question queue quick quickly quite raise random range rate rather raw reach read ready
real really reason receive recent record red reduce reference regular relate release remain remember remove rename
render repeat replace reply repo report repository request require reset resolve resource respond response rest result
return reverse review right role room root round route row rule run safe sample save say scale schedule school scope
score screen script search second section security see seem select self send sense separate series server service
session set setting setup seven several shape share shell ship short show side sign similar simple simply since single
site six size skip sleep slow small software solution solve someone sometimes soon sort sound source space speak special
specific speed spend split stack staff stage stand standard star start state statement static status stay step still
stop storage store story straight stream street string strong structure student study stuff style subject submit suggest
summary support suppose sure switch sync system tab table tag take talk target task teach team tell template ten term
terminal test text thank theme think third though three throw ticket time title today together token tomorrow tool top
total touch track train tree trigger true try turn twice two under understand unit unless update upgrade upload url
usage use useful user usual usually valid value variable various version via video view visit wait walk want warning
watch water way web website week weekend weekly well white whole wide width window within without word work worker world
worth wrap write wrong year yellow yes yesterday yet young zero
"""

# The commonest small words of German, Dutch, Spanish, Portuguese, French, Italian, Polish, Russian and Arabic,
# as queries spell them. Those that mean something else in English are left out.
_FOREIGN_STOP_WORDS = """
aber auch auf aus bei bin bitte das dass dem der des diese ein eine einem einen einer für habe ich im ist kann mein
meine mich mir nach nicht noch oder sich sie sind um und vom von wenn wie wir zu zum zur
aan dat een heb het ik met mijn naar niet ook voor wij zijn
al como cuando de del el en es esta este esto está la las le lo los mi mis muy para pero por porque que qué se soy su
tengo un una uno yo ao com da dos ela ele em eu isso mais mas meu minha na nas nos não os ou se sou tenho um uma
au aux avec ce cette dans du elle est et il je les ma mes mon ne nous pas qui suis sur tu une vous
che della di gli ho io mia mio nel non per questo sono
ale czy dla jak jest jestem mam nie się ze że
без бы был была было вот все вы да для до его если есть еще же за из или как когда меня мне мои мой моя мы на нас не нет
но он она они от по при так там то только тут ты уже что чтобы это этот
انا ان الي التي الذي او علي عن عندي في كان لا لدي ما مع من هذا هذه هل هو هي
"""
FOREIGN_STOP_WORDS = frozenset(_FOREIGN_STOP_WORDS.split())
