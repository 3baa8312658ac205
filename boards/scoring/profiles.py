"""A player's profile: what everyone sees, and the fields that only one board may show."""

import msgspec

from boards.records import Profile, Scope, Stored

FIELDS = Profile.__struct_fields__
NO_CHANGE = Profile()


class Scoped(Stored):
    """Fields that came with a result on a private, delayed or frozen board."""

    scope: Scope
    change: Profile


class PlayerProfile(Stored):
    """The last change to arrive stands, so a public one takes its fields out of the scoped ones. A stored format."""

    name: str | None = None
    country: str | None = None
    avatar: str | None = None
    metadata: str | None = None
    scoped: tuple[Scoped, ...] = ()  # in the order of arrival

    def seen_on(self, board: str) -> "PlayerProfile":
        """The profile as a board shows it. `board` is the key of the one that takes the reports."""
        seen = self
        for scoped in self.scoped:
            if scoped.scope.board == board:
                seen = _merged(seen, scoped.change, ())
        return seen

    def scoped_countries(self) -> dict[str, str]:
        """By board, where that board shows a country of its own."""
        return {scoped.scope.board: scoped.change.country for scoped in self.scoped if scoped.change.country}

    def publication_times(self) -> set[int]:
        return {scoped.scope.until for scoped in self.scoped if scoped.scope.until is not None}


NO_PROFILE = PlayerProfile()
decode_profile = msgspec.msgpack.Decoder(PlayerProfile).decode


def with_public_change(profile: PlayerProfile, change: Profile) -> PlayerProfile:
    return _merged(profile, change, profile.scoped and _without_fields(profile.scoped, change))


def with_scoped_change(profile: PlayerProfile, change: Profile, scope: Scope) -> PlayerProfile:
    """Keeps only what is news, since most results repeat the name that their player already has."""
    news = Profile(*[_news(profile, field, getattr(change, field), scope) for field in FIELDS])
    if news == NO_CHANGE:
        return profile
    earlier = profile.scoped
    if scope.until is None:  # what the board kept for ever before can never show again
        others = tuple(scoped for scoped in earlier if scoped.scope != scope)
        own = tuple(scoped for scoped in earlier if scoped.scope == scope)
        earlier = _without_fields(own, news) + others
    return msgspec.structs.replace(profile, scoped=(*earlier, Scoped(scope, news)))


def with_published(profile: PlayerProfile, until: int) -> PlayerProfile:
    """Makes public the fields that were kept until this time, as of when they arrived."""
    published = msgspec.structs.replace(profile, scoped=())
    for scoped in profile.scoped:
        if scoped.scope.until is not None and scoped.scope.until <= until:
            published = with_public_change(published, scoped.change)
        else:
            published.scoped += (scoped,)
    return published


def _news(profile: PlayerProfile, field: str, value: str | None, scope: Scope) -> str | None:
    """The value, unless the last change to its field already gave it, to everyone or in the same way to this board."""
    for scoped in reversed(profile.scoped):
        last = getattr(scoped.change, field)
        if last is not None:
            alike = scoped.scope.board == scope.board and (scoped.scope.until is None) == (scope.until is None)
            return None if alike and last == value else value
    return None if getattr(profile, field) == value else value


def _merged(profile: PlayerProfile, change: Profile, scoped: tuple[Scoped, ...]) -> PlayerProfile:
    return PlayerProfile(
        profile.name if change.name is None else change.name or None,
        profile.country if change.country is None else change.country or None,
        profile.avatar if change.avatar is None else change.avatar or None,
        profile.metadata if change.metadata is None else change.metadata or None,
        scoped,
    )


def _without_fields(earlier: tuple[Scoped, ...], change: Profile) -> tuple[Scoped, ...]:
    """Takes the fields that a later change sets out of earlier ones."""
    overridden = {field: None for field in FIELDS if getattr(change, field) is not None}
    kept = []
    for scoped in earlier:
        rest = msgspec.structs.replace(scoped.change, **overridden)
        if rest != NO_CHANGE:
            kept.append(Scoped(scoped.scope, rest))
    return tuple(kept)
