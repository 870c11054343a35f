"""`leafid serve`."""


def add_parser(commands) -> None:
    pass
