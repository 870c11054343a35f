def pytest_generate_tests(metafunc):
    """Installing all dependencies anew takes minutes and the network, so it is part of `--full` only."""
    if "installation" in metafunc.fixturenames:
        ways = ["wheel", "git URL"] if metafunc.config.getoption("--full") else ["wheel without dependencies"]
        metafunc.parametrize("installation", ways)
