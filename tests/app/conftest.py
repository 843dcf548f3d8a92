from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest


class App:
    """The app under AppTest, where each step also waits for the background work that it starts."""

    def __init__(self, **link):
        self.test = AppTest.from_file(
            str(Path(__file__).parents[2] / "streamlit_app.py"), default_timeout=300
        )
        self.test.query_params.update(link)
        self.settle()

    def __getattr__(self, name):
        return getattr(self.test, name)

    @property
    def workspace(self):
        return self.test.session_state["workspace"]

    @property
    def results(self):
        return self.workspace.results

    @property
    def lead(self):
        return self.test.subheader[0].value.replace("\\", "")

    def messages(self, kind):
        return [element.value.replace("\\", "") for element in getattr(self.test, kind)]

    def widget(self, kind, label):
        (found,) = [element for element in self.test.get(kind) if element.label == label]
        return found

    def settle(self):
        self.test.run()
        while self.test.get("progress") or any(job.running for job in self.results.jobs):
            assert all(job.wait(300) for job in self.results.jobs if job.running)
            self.test.run()
        assert not self.test.exception
        return self

    def open(self, page, **state):
        self.test.switch_page(f"pages/{page}.py")
        return self.set_state(**state)

    def set_state(self, **state):
        for key, value in state.items():
            self.test.session_state[key] = value
        return self.settle()

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self.settle()

    def click(self, label):
        self.widget("button", label).click()
        return self.settle()

    def upload(self, label, name, contents):
        data = contents if isinstance(contents, bytes) else contents.to_csv(index=False).encode()
        self.widget("file_uploader", label).upload(name, data)
        return self.settle()


@pytest.fixture
def start_app():
    return App


@pytest.fixture
def app():
    return App()


@pytest.fixture
def houses_app(app, houses):
    return app.upload("Upload a table", "houses.csv", houses)
