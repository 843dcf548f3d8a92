from sgdlab.app.navigation import run_current_page

run_current_page()
