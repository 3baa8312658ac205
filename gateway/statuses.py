"""The code of each refusal, with its HTTP status and its meaning."""

from boards.errors import Refusal

# code: (HTTP status, meaning). Only 429 and 5xx are worth sending again unchanged.
ERRORS = {
    "invalid_json": (400, "The body or message is not JSON."),
    "invalid_request": (400, "A parameter, header or message is malformed."),
    "unauthorized": (401, "The key or token is missing, wrong or expired."),
    "forbidden": (403, "The key or token does not allow this."),
    "not_found": (404, "No such route, match, review or adjustment."),
    "unknown_board": (404, "No such board."),
    "unknown_period": (404, "The board has no such window or period."),
    "no_standing": (404, "The player is not on this leaderboard."),
    "method_not_allowed": (405, "The route does not take this method."),
    "timeout": (408, "The request did not arrive in time."),
    "period_closed": (409, "The season is closed."),
    "conflict": (409, "The change does not fit the present state."),
    "precondition_failed": (412, "The match has changed since the ETag in If-Match was read."),
    "too_large": (413, "The request or message is past a size limit."),
    "invalid_field": (422, "A field is missing, unknown, or breaks the board's rules."),
    "too_many": (429, "Past a limit on subscriptions or messages."),
    "internal": (500, "A fault in Rankcast; the gateway's log has the cause."),
    "unavailable": (503, "A store cannot be reached, or the service is overloaded."),
}


def status_of(refusal: Refusal) -> int:
    return ERRORS[refusal.code][0]
