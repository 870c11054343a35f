"""The main paths in the Firefox on the PATH, through Marionette: Playwright drives only its own build."""

import shutil
from contextlib import suppress

import pytest
from marionette_driver import By, Keys
from marionette_driver.errors import NoAlertPresentException
from marionette_driver.marionette import Marionette

from leafid.demo.drawings import write_library
from tests.harness import ADMIN_TOKEN, eventually, leaf
from tests.postgres import free_port
from tests.web.steps import HEART, OVAL, STAR, admin_get, counts

WAIT_SECONDS = 60
PREFERENCES = {
    "network.dns.disabled": True,  # with the next, so that it reaches no other host
    "network.proxy.type": 0,
    "security.dialog_enable_delay": 0,
}
# No driver reaches the system's folder dialog. This stands in for it, and picks `arguments[0]`.
FOLDER_DIALOG = """
    const file = Cc["@mozilla.org/file/local;1"].createInstance(Ci.nsIFile);
    file.initWithPath(arguments[0]);
    const dialog = {
        QueryInterface: ChromeUtils.generateQI(["nsIFilePicker"]),
        mode: Ci.nsIFilePicker.modeGetFolder,
        file,
        init() {},
        appendFilters() {},
        open: (callback) => Services.tm.dispatchToMainThread(() => callback.done(Ci.nsIFilePicker.returnOK)),
    };
    const registrar = Components.manager.QueryInterface(Ci.nsIComponentRegistrar);
    const factory = {createInstance: () => dialog};
    registrar.registerFactory(Services.uuid.generateUUID(), "", "@mozilla.org/filepicker;1", factory);
"""


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    found = shutil.which("firefox-esr") or shutil.which("firefox")
    if not found:
        pytest.skip("Firefox is not on the PATH")
    browser = Marionette(
        bin=found,
        port=free_port(),
        headless=True,
        socket_timeout=2 * WAIT_SECONDS,
        workspace=str(tmp_path_factory.mktemp("firefox")),
        gecko_log="-",
        app_args=["--remote-allow-system-access"],
        prefs=PREFERENCES,
    )
    try:
        browser.start_session({"strictFileInteractability": False, "unhandledPromptBehavior": "ignore"})
        browser.timeout.implicit = WAIT_SECONDS
        yield browser
    finally:
        browser.cleanup()
        browser.instance = None  # its profile cannot be cleaned up once Python is exiting


def find(firefox, selector):
    return firefox.find_element(By.CSS_SELECTOR, selector)


def first_ranked(firefox):
    return find(firefox, ".ranking .latin").get_property("textContent")


def click(firefox, text):
    path = f"//*[self::button or self::a][normalize-space()='{text}'][not(ancestor::*[@inert])]"
    firefox.find_element(By.XPATH, path).click()


def wait_for(firefox, text):
    firefox.find_element(By.XPATH, f"//main[contains(., '{text}')]")


def accept_prompt(firefox):
    with suppress(NoAlertPresentException):
        firefox.switch_to_alert().accept()
        return True


def test_a_photo_is_identified_and_outlasts_a_reload(firefox, server, tmp_path):
    (tmp_path / "leaf.jpg").write_bytes(leaf(STAR, 50, size=(1600, 1200)))
    firefox.navigate(server.url)
    find(firefox, "input[multiple]").send_keys(str(tmp_path / "leaf.jpg"))
    assert first_ranked(firefox) == STAR
    eventually(
        lambda: firefox.execute_script("return Boolean(navigator.serviceWorker.controller)"), WAIT_SECONDS
    )
    firefox.refresh()
    assert first_ranked(firefox) == STAR
    eventually(lambda: find(firefox, ".print img").get_property("naturalWidth") == 1280)
    click(firefox, "Measure")
    wait_for(firefox, "px²")


def test_a_folder_is_chosen_and_signing_out_clears_both_tabs(firefox, empty_server, tmp_path):
    write_library(tmp_path, per_species=2, species=[OVAL, HEART])
    with firefox.using_context("chrome"):
        firefox.execute_script(FOLDER_DIALOG, [str(tmp_path)])
    firefox.navigate(f"{empty_server.url}/#/manage")
    find(firefox, "[name=remember]").click()
    find(firefox, "[name=key]").send_keys(ADMIN_TOKEN + Keys.ENTER)
    click(firefox, "Choose a folder")
    eventually(lambda: accept_prompt(firefox))  # Firefox asks before it hands a folder to a page
    click(firefox, "Add them")
    wait_for(firefox, "Done: 4 pictures added")
    assert counts(empty_server) == {OVAL: 2, HEART: 2}
    assert admin_get(empty_server, "references/1")["filename"].startswith(f"{tmp_path.name}/Drawn ")

    first, second = firefox.current_window_handle, firefox.open(type="tab")["handle"]
    firefox.switch_to_window(second)
    firefox.navigate(f"{empty_server.url}/#/manage/pictures")
    find(firefox, "img.frame[src]")
    click(firefox, "Sign out")
    for tab in (second, first):
        firefox.switch_to_window(tab)
        wait_for(firefox, "Admin token")
        assert (
            firefox.execute_script(
                "return document.querySelectorAll('img.frame').length + localStorage.length"
            )
            == 0
        )
