"""What a key may do."""

from enum import StrEnum


class Role(StrEnum):
    """Each role includes those before it."""

    IDENTIFY = "identify"
    CONTRIBUTE = "contribute"
    ADMIN = "admin"

    def covers(self, other: "Role") -> bool:
        order = list(Role)
        return order.index(self) >= order.index(other)
