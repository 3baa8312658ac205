"""The demo's made-up players and teams."""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple
from urllib.parse import quote

NAMES = {
    "BR": "Capivara,Jabuticaba,Trovão,Beija-flor,Saci,Maré Alta,Farofa,Curupira",
    "CN": "小笼包,夜行龙,竹影,闪电熊猫,云游,赤兔,北极星,风筝",
    "DE": "Blitzkäfer,Nachteule,Zugzwang,Brezel,Wirbelwind,Füchsin,Kuddelmuddel,Eisbär",
    "EG": "صقر الليل,نجمة,عاصفة,الفهد,قمر,سهم,زعفران,موجة",
    "FR": "Éclair,Renarde,Mistral,Chouette,Papillon Noir,Flâneur,Libellule,Croûton",
    "GB": "Teacup Storm,Badger,Lady Drizzle,Crumpet,Foxglove,Sir Lagsalot,Puffin,Marmalade",
    "GR": "Αστραπή,Κουκουβάγια,Μελτέμι,Δελφίνι,Ηχώ,Φοίνικας,Κύμα,Σπίθα",
    "IN": "तूफ़ान,बिजली,चीता,मोर,जलेबी,बाज़,சூறாவளி,জোনাকি",
    "JP": "かみなり,夜桜,タヌキ,月影,おにぎり,疾風,キツネ火,流れ星",
    "KR": "번개,호랑이,달빛,도깨비,떡볶이,은하수,까치,소나기",
    "MX": "Ajolote,Relámpago,La Chispa,Colibrí,Jalapeño,Tecolote,Volcán,Luciérnaga",
    "NG": "Harmattan,Jollof,Àrá,Suya King,Ìràwọ̀,Danfo,Zobo,Ẹkùn",
    "SE": "Norrsken,Fika,Älgen,Snöstorm,Lingon,Järv,Kanelbulle,Blåbär",
    "TH": "พายุ,ช้างเผือก,มะม่วง,สายฟ้า,หิ่งห้อย,เสือดาว,ดาวตก,ส้มตำ",
    "UA": "Блискавка,Сокіл,Вареник,Зірка,Лелека,Вітер,Соняшник,Рись",
    "US": "Tumbleweed,NoScope Nana,Coyote,Pixel Pilot,Waffle Iron,Moth,Jackalope,Last Slice",
}
LOGO = (
    "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 40 48'>"
    "<path d='M1 1h38v27Q39 41 20 47 1 41 1 28z' fill='{colour}' stroke='#fff' stroke-width='2'/>"
    "<path d='{emblem}' transform='translate(8 10)' fill='#fff' fill-rule='evenodd'/></svg>"
)


class Team(NamedTuple):
    """A team, whose logo is an emblem on a shield of its colour."""

    name: str
    colour: str
    emblem: str  # an SVG path within 24 by 24

    @property
    def id(self) -> str:
        return self.name.split()[0].lower()

    @property
    def logo(self) -> str:
        return "data:image/svg+xml," + quote(LOGO.format(colour=self.colour, emblem=self.emblem))


TEAMS = (
    Team("Aurora Foxes", "#d9571e", "M1 1l8 6h6l8-6v12L12 24 1 13z"),
    Team("Basalt Rams", "#4b5563", "M12 0l11 6v12l-11 6-11-6V6zM12 7l-5 3v5l5 3 5-3v-5z"),
    Team("Cobalt Comets", "#1d4ed8", "M12 0l3 9h9l-7 6 3 9-8-6-8 6 3-9-7-6h9z"),
    Team("Dune Drifters", "#b7791f", "M0 20L8 4l6 10 3-5 7 11z"),
    Team("Ember Owls", "#b91c1c", "M1 1l6 4h10l6-4v15l-11 8-11-8zM5 9v5h5V9zM14 9v5h5V9z"),
    Team("Fjord Phantoms", "#0f766e", "M3 23V10a9 9 0 0 1 18 0v13l-5-4-4 4-4-4z"),
    Team("Glacier Geckos", "#0284c7", "M12 0l10 12-10 12L2 12zM12 8l-3 4 3 4 3-4z"),
    Team("Harbour Hornets", "#a16207", "M1 2h22v5H1zM4 10h16v5H4zM7 18h10l-5 6z"),
    Team("Indigo Ibises", "#5b21b6", "M0 2l12 8 12-8v10l-12 10L0 12z"),
    Team("Jade Jackals", "#15803d", "M3 0l6 10h6l6-10v16l-9 8-9-8z"),
    Team("Kestrel Kings", "#be185d", "M1 3l6 7 5-9 5 9 6-7-3 18H4z"),
    Team("Lunar Lynxes", "#1e293b", "M17 1a11 11 0 1 0 5 17A11 11 0 0 1 17 1z"),
)


@dataclass
class Player:
    """A player, on every board of the demo."""

    id: str
    name: str
    country: str
    team: Team
    form: float  # drifts, so that leaders fade and others catch up


def make_players(random: Random) -> list[Player]:
    named = []
    for country, names in NAMES.items():
        named += [(name, country) for name in names.split(",")]
    random.shuffle(named)

    players = []
    for number, (name, country) in enumerate(named, 1):
        players.append(Player(f"p_{number}", name, country, TEAMS[number % len(TEAMS)], random.gauss(0, 0.5)))
    return players


def finishing_order(lobby: list[Player], random: Random) -> list[Player]:
    """Play one match: form counts, and so does luck."""
    for player in lobby:
        player.form = 0.9 * player.form + random.gauss(0, 0.25)
    return sorted(lobby, key=lambda player: random.gauss(player.form, 1), reverse=True)
