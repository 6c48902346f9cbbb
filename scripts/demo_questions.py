"""The demo's questions, written for this project. `make_demo.py` puts them to the models."""

import random
from collections.abc import Callable, Iterator
from typing import Any

Item = dict[str, Any]

SEED = 7
ITEMS_PER_TEMPLATE = 4

# Operation, language and wording. Items from one wording are not independent, so the template is their cluster.
ARITHMETIC_TEMPLATES = [
    ("add", "en", "What is {a} + {b}?"),
    ("add", "en", "What is {a} plus {b}?"),
    ("add", "en", "What is the sum of {a} and {b}?"),
    ("add", "en", "Mia has {a} apples and buys {b} more. How many apples does she have now?"),
    ("add", "en", "A pond has {a} ducks and {b} swans. How many birds is that?"),
    ("add", "en", "Add {a} and {b}."),
    ("add", "zh", "{a} + {b} 等于多少？"),
    ("add", "zh", "计算：{a} + {b}"),
    ("subtract", "en", "What is {a} - {b}?"),
    ("subtract", "en", "What is {a} minus {b}?"),
    ("subtract", "en", "Subtract {b} from {a}."),
    ("subtract", "en", "Tom has {a} coins and spends {b}. How many coins are left?"),
    ("subtract", "en", "A bus has {a} riders and {b} get off. How many are left?"),
    ("subtract", "en", "Calculate {a} - {b}."),
    ("subtract", "zh", "{a} - {b} 等于多少？"),
    ("subtract", "zh", "计算：{a} - {b}"),
    ("multiply", "en", "What is {a} * {b}?"),
    ("multiply", "en", "What is {a} times {b}?"),
    ("multiply", "en", "What is the product of {a} and {b}?"),
    ("multiply", "en", "There are {a} boxes with {b} pens each. How many pens are there?"),
    ("multiply", "en", "A ticket costs {a} dollars. What do {b} tickets cost?"),
    ("multiply", "en", "Multiply {a} by {b}."),
    ("multiply", "zh", "{a} * {b} 等于多少？"),
    ("multiply", "zh", "计算：{a} * {b}"),
]
OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
}

# Question | right answer | three wrong ones.
KNOWLEDGE = {
    "geography": """
        What is the capital of France?|Paris|Rome|Madrid|Berlin
        What is the capital of Japan?|Tokyo|Seoul|Beijing|Bangkok
        What is the capital of Italy?|Rome|Athens|Lisbon|Vienna
        What is the capital of Egypt?|Cairo|Nairobi|Tunis|Dakar
        What is the capital of Russia?|Moscow|Warsaw|Prague|Oslo
        What is the capital of Canada?|Ottawa|Toronto|Sydney|Boston
        Which continent is Kenya in?|Africa|Asia|Europe|Australia
        Which continent is Brazil in?|South America|Africa|Europe|Asia
        Which continent is Vietnam in?|Asia|Europe|Africa|Australia
        Which continent is Poland in?|Europe|Asia|Africa|Antarctica
        Which ocean is the largest?|Pacific|Atlantic|Indian|Arctic
        Which river flows through London?|Thames|Seine|Nile|Danube
        Which river flows through Egypt?|Nile|Amazon|Rhine|Volga
        Which mountain is the highest?|Everest|Fuji|Etna|Olympus
        Which of these is a desert?|Sahara|Amazon|Alps|Baltic
        Which of these is an island?|Iceland|Austria|Nepal|Bolivia
        Which country is Sydney in?|Australia|Canada|India|Ireland
        Which country is Barcelona in?|Spain|Greece|Sweden|Turkey
        Which country is Mumbai in?|India|China|Peru|Iran
        Which country has the Great Wall?|China|Mexico|France|Chile
        Which language is spoken in Brazil?|Portuguese|German|Arabic|Dutch
        Which country borders the United States?|Mexico|Spain|Japan|Norway
        Which continent is the coldest?|Antarctica|Africa|Europe|Asia
        Which city has the Statue of Liberty?|New York|Chicago|London|Dublin
        Which city is famous for its canals?|Venice|Denver|Madrid|Riyadh
        Which currency is used in Japan?|yen|euro|peso|pound
        Which of these is a mountain range?|Andes|Gobi|Ganges|Sicily
        Which country is Athens in?|Greece|Finland|Morocco|Cuba
        Where do wild kangaroos live?|Australia|Canada|Egypt|Norway
        Which direction is opposite to north?|south|east|west|up
    """,
    "science": """
        Which planet do we live on?|Earth|Mars|Venus|Saturn
        Which planet is called the red planet?|Mars|Neptune|Earth|Uranus
        Which planet is the largest?|Jupiter|Mercury|Mars|Earth
        Which gas do people need to breathe?|oxygen|helium|neon|methane
        What is frozen water called?|ice|steam|sand|smoke
        Which organ pumps blood?|heart|liver|lung|kidney
        Which organ is used for thinking?|brain|stomach|skin|spleen
        Which animal is a mammal?|whale|shark|frog|lizard
        Which animal is an insect?|ant|mouse|snake|crab
        Which animal lays eggs?|hen|cow|dog|horse
        Which force pulls things to the ground?|gravity|friction|magnetism|sound
        What is H2O?|water|salt|sugar|iron
        Which of these is a metal?|copper|wood|glass|rubber
        Which of these is a star?|the Sun|the Moon|Mars|Earth
        What do bees make?|honey|milk|silk|wool
        What does a tadpole become?|frog|bird|fish|moth
        What does a caterpillar become?|butterfly|spider|worm|snail
        Which part of a plant takes up water?|root|petal|fruit|seed
        What does a thermometer measure?|temperature|weight|speed|length
        What do fish breathe with?|gills|fins|scales|tails
        Which of these does a magnet attract?|iron|paper|plastic|cotton
        What comes out of a volcano?|lava|snow|oil|milk
        Which tool shows distant stars?|telescope|microscope|compass|ruler
        Which particle has a negative charge?|electron|proton|neutron|photon
        Which molecule carries genes?|DNA|fat|starch|water
        What is the unit of electric current?|ampere|metre|gram|litre
        Which of these is a fossil fuel?|coal|wind|sunlight|tide
        What does boiling water turn into?|steam|ice|salt|stone
        Which pigment makes leaves green?|chlorophyll|melanin|keratin|insulin
        What is a skeleton made of?|bones|muscles|nerves|hair
    """,
    "everyday": """
        Which tool cuts paper?|scissors|spoon|pillow|cup
        What keeps you dry in the rain?|umbrella|fork|candle|ladder
        Where is milk kept cold?|fridge|oven|wardrobe|sink
        What do you wear on your feet?|shoes|gloves|hat|scarf
        Which day follows Monday?|Tuesday|Friday|Sunday|Saturday
        Which month starts the year?|January|June|March|October
        Which season is the coldest?|winter|summer|spring|autumn
        What colour is a ripe banana?|yellow|blue|purple|grey
        Which of these is a fruit?|apple|carrot|bread|cheese
        Who treats sick people?|doctor|pilot|baker|plumber
        Who flies a plane?|pilot|farmer|dentist|tailor
        Where do you borrow books?|library|bakery|garage|stadium
        What opens a lock?|key|brush|plate|sock
        What tells the time?|clock|mirror|chair|towel
        Which animal barks?|dog|cat|duck|sheep
        What do you eat soup with?|spoon|knife|comb|pencil
        Which vehicle runs on rails?|train|bus|boat|bicycle
        Which meal is eaten in the morning?|breakfast|dinner|supper|lunch
        What is bread made from?|flour|sand|cotton|clay
        What do you sleep in?|bed|desk|stove|shelf
        Which instrument has keys?|piano|drum|violin|harp
        Which sport uses a racket?|tennis|football|swimming|boxing
        What is the opposite of hot?|cold|tall|loud|fast
        What do you wash your hands with?|soap|glue|ink|butter
        Which traffic light means stop?|red|green|blue|white
        What do you write with?|pen|shoe|bowl|rope
        Which tool drives a nail?|hammer|sponge|needle|broom
        Which room do you cook in?|kitchen|bedroom|attic|bathroom
        Which drink is made from roasted beans?|coffee|lemonade|water|cider
        What goes on an envelope?|stamp|button|wheel|lid
    """,
}

# A sign for the label, then the review. In each domain the first twenty say it outright and the rest imply it.
DIRECT_REVIEWS = 20
REVIEWS = {
    "film": """
        +A wonderful film with a beautiful ending.
        -A dull film with a terrible ending.
        +The acting was superb from start to finish.
        -The acting was wooden and the plot was silly.
        +I loved every minute of this movie.
        -I hated every minute of this movie.
        +Funny, warm and very well written.
        -Slow, confusing and far too long.
        +The best thriller I have seen in years.
        -The worst sequel I have ever seen.
        +A charming story that the whole family enjoyed.
        -A boring story with annoying characters.
        +The music is gorgeous and the cast is brilliant.
        -The effects look cheap and the jokes fall flat.
        +A clever script and a thrilling finale.
        -A lazy script and a pointless finale.
        +This documentary is moving and inspiring.
        -This remake is a huge disappointment.
        +Great fun, and beautifully shot.
        -An ugly, noisy mess.
        +I went back to see it again the next day.
        -I kept checking my watch.
        +Three hours went by like ten minutes.
        -Half the audience left before the end.
        +I expected to hate it, and I was wrong.
        -The trailer was great; the film was not.
        +There is not one dull scene.
        -The best part was the popcorn.
        +I did not want it to end.
        -A perfect cure for insomnia.
    """,
    "restaurant": """
        +The pasta was delicious and the staff were kind.
        -The soup was cold and the waiter was rude.
        +Fresh fish, lovely view, excellent service.
        -Stale bread, dirty tables, awful service.
        +A cosy place with fantastic desserts.
        -A cramped place with greasy food.
        +We had a perfect dinner here.
        -We had a horrible lunch here.
        +The curry was rich and full of flavour.
        -The steak was tough and tasteless.
        +Generous portions at a very fair price.
        -Tiny portions at a ridiculous price.
        +The best pizza in town.
        -The worst coffee in town.
        +Friendly owners and amazing dumplings.
        -Careless cooks and soggy chips.
        +Everything we ordered was tasty.
        -Everything we ordered was burnt.
        +A delightful cafe that I highly recommend.
        -A miserable cafe that you should avoid.
        +We have already booked our next visit.
        -We waited an hour for a salad.
        +Not a crumb was left on our plates.
        -I found a hair in my rice.
        +I cannot find a thing to complain about.
        -Lovely, if you enjoy being ignored.
        +It is worth the long queue.
        -We ate again when we got home.
        +The room is shabby, but the food makes up for it.
        -The room is pretty, but the food lets it down.
    """,
    "product": """
        +This kettle is fast, quiet and well made.
        -This kettle is slow, loud and badly made.
        +Excellent headphones with a clear sound.
        -Awful headphones with a tinny sound.
        +The battery life is outstanding.
        -The battery life is dreadful.
        +A sturdy, comfortable chair.
        -A flimsy, uncomfortable chair.
        +Easy to set up and a joy to use.
        -Hard to set up and a pain to use.
        +I am very happy with this phone.
        -I am very unhappy with this printer.
        +Great value and quick delivery.
        -Poor value and late delivery.
        +The jacket is warm and fits perfectly.
        -The zip is faulty and the fabric is itchy.
        +A reliable camera that takes sharp photos.
        -A useless camera that takes blurry photos.
        +This lamp looks beautiful on my desk.
        -This blender is a waste of money.
        +I bought a second one for my sister.
        -I sent it back after two days.
        +Five years on, it still works like new.
        -It worked well for a whole afternoon.
        +It has never let me down.
        -The box was stronger than the product.
        +My back no longer hurts.
        -It now serves as a doorstop.
        +I do not know how I managed without it.
        -I wish I had kept my old one.
    """,
}


def _lines(block: str) -> list[str]:
    return [line.strip() for line in block.strip().splitlines()]


def arithmetic() -> Iterator[Item]:
    rng = random.Random(SEED)
    pairs = [(a, b) for a in range(3, 13) for b in range(2, min(a, 10))]
    for number, (operation, language, wording) in enumerate(ARITHMETIC_TEMPLATES, 1):
        for variant, (a, b) in enumerate(rng.sample(pairs, ITEMS_PER_TEMPLATE), 1):
            yield {
                "item_id": f"t{number:02}-{variant}",
                "input": wording.format(a=a, b=b),
                "reference": str(OPERATIONS[operation](a, b)),
                "answer_type": "number",
                "template": f"t{number:02}",
                "operation": operation,
                "language": language,
            }


def knowledge() -> Iterator[Item]:
    rng = random.Random(SEED)
    for subject, block in KNOWLEDGE.items():
        for number, line in enumerate(_lines(block), 1):
            question, right, *wrong = line.split("|")
            options = rng.sample([right, *wrong], 4)
            choices = dict(zip("ABCD", options, strict=True))
            listed = "\n".join(f"{letter}. {text}" for letter, text in choices.items())
            yield {
                "item_id": f"{subject}-{number:02}",
                "input": f"{question}\n{listed}\nAnswer with one letter.",
                "reference": "ABCD"[options.index(right)],
                "choices": choices,
                "answer_type": "choice",
                "subject": subject,
            }


def sentiment() -> Iterator[Item]:
    for domain, block in REVIEWS.items():
        for number, line in enumerate(_lines(block), 1):
            yield {
                "item_id": f"{domain}-{number:02}",
                "input": f'Is this review positive or negative?\n"{line[1:]}"',
                "reference": "positive" if line[0] == "+" else "negative",
                "answer_type": "label",
                "domain": domain,
                "phrasing": "direct" if number <= DIRECT_REVIEWS else "implied",
            }


TASKS = {"arithmetic": arithmetic, "knowledge": knowledge, "sentiment": sentiment}
