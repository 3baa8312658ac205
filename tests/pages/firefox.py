"""Firefox, driven through geckodriver, with the few methods of a Playwright page that the shared tests use."""

import contextlib
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By

from tests.harness import eventually


class FirefoxLocator:
    def __init__(self, page, selector):
        self._page, self._selector = page, selector

    def evaluate_all(self, function):
        on_all = f"(selector) => ({function})([...document.querySelectorAll(selector)])"
        return self._page.evaluate(on_all, self._selector)


class FirefoxPage:
    def __init__(self, driver):
        self._driver = driver

    def goto(self, url):
        self._driver.get(url)

    def reload(self):
        """WebDriver's own refresh is a forced one in Firefox, which goes around the service worker."""
        self.evaluate("() => { window.isLastPage = true; setTimeout(() => location.reload()); }")
        is_new = "() => !window.isLastPage && document.readyState === 'complete'"
        eventually(lambda: self.evaluate(is_new), ignore=(WebDriverException,))

    def evaluate(self, function, argument=None):
        return self._driver.execute_script(f"return ({function})(arguments[0])", argument)

    def locator(self, selector):
        return FirefoxLocator(self, selector)

    def set_viewport_size(self, size):
        self._driver.browsing_context.set_viewport(context=self._driver.current_window_handle, viewport=size)

    def click(self, selector):
        self._once_ready(selector, lambda element: element.click())

    def fill(self, selector, text):
        self._once_ready(selector, lambda element: element.send_keys(text))

    def _once_ready(self, selector, action):
        def act():
            action(self._driver.find_element(By.CSS_SELECTOR, selector))

        eventually(act, ignore=(WebDriverException,))


@contextlib.contextmanager
def firefox_page(firefox, geckodriver):
    options = webdriver.FirefoxOptions()
    # conda-forge's `firefox` is a script, and geckodriver wants the program itself.
    packaged = Path(firefox).parent / "FirefoxApp" / "firefox"
    options.binary_location = str(packaged if packaged.exists() else firefox)
    options.add_argument("-headless")
    options.accept_insecure_certs = True
    options.enable_bidi = True
    options.set_preference("intl.accept_languages", "en-GB")
    options.set_preference("network.dns.disabled", True)  # It has no business with any host but 127.0.0.1.
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        yield FirefoxPage(driver)
