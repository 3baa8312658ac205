"""Made-up players and matches for the boards in `demo.toml`."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from random import Random

from rankcast.client import Match, Result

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
TEAMS = (
    "Aurora Foxes",
    "Basalt Rams",
    "Cobalt Comets",
    "Dune Drifters",
    "Ember Owls",
    "Fjord Phantoms",
    "Glacier Geckos",
    "Harbour Hornets",
)
POINTS_BY_PLACE = (100, 72, 55, 40, 28, 18, 10, 4)
SPRINT_EVERY = 4  # matches
FASTEST_SPRINT_MS = 38_000


@dataclass
class Player:
    id: str
    name: str
    country: str
    team: str
    form: float  # drifts, so that leaders fade and others catch up


def matches(random: Random) -> Iterator[Match]:
    """Without end."""
    named = [(name, country) for country, names in NAMES.items() for name in names.split(",")]
    random.shuffle(named)
    players = [
        Player(f"p_{number}", name, country, TEAMS[number % len(TEAMS)], random.gauss(0, 0.5))
        for number, (name, country) in enumerate(named, 1)
    ]
    for number in itertools.count(1):
        lobby = random.sample(players, len(POINTS_BY_PLACE))
        for player in lobby:
            player.form = 0.9 * player.form + random.gauss(0, 0.25)
        lobby.sort(key=lambda player: random.gauss(player.form, 1), reverse=True)
        if number % SPRINT_EVERY:
            yield Match(match_id=f"m_{number}", board="arena", results=list(_arena_results(lobby, random)))
        else:
            yield Match(match_id=f"m_{number}", board="sprint", results=list(_sprint_results(lobby, random)))


def _arena_results(lobby: list[Player], random: Random) -> Iterator[Result]:
    for place, (player, points) in enumerate(zip(lobby, POINTS_BY_PLACE, strict=True)):
        eliminations = random.randrange(len(lobby) - place)
        yield Result(
            player_id=player.id,
            points=points + 5 * eliminations,
            tie_breakers={"wins": int(place == 0), "eliminations": eliminations},
            name=player.name,
            country=player.country,
            team_id=player.team.split()[0].lower(),
            team_name=player.team,
        )


def _sprint_results(lobby: list[Player], random: Random) -> Iterator[Result]:
    times_ms = sorted(FASTEST_SPRINT_MS + int(random.gammavariate(4, 2500)) for _ in lobby)
    for player, time_ms in zip(lobby, times_ms, strict=True):
        yield Result(player_id=player.id, points=Decimal(time_ms) / 1000, name=player.name, country=player.country)
