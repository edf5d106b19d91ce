"""What do these words mean, and why can't I have everything?"""

import streamlit as st

from fairviz.errors import FairvizError
from fairviz.ui.lessons import LINK, show_contents, show_lesson
from fairviz.ui.shell import clear_address_on_own_link
from fairviz.ui.text import plain, show_error
from fairviz.views.lessons import LESSONS
from fairviz.views.words import quoted

clear_address_on_own_link()
slug = st.query_params.get(LINK)
if slug in LESSONS:
    try:
        show_lesson(slug)
        st.stop()
    except FairvizError as error:
        show_error(error)
elif slug:
    st.warning(plain(f"There is no lesson {quoted(slug)}. Choose one below."), icon=":material/link_off:")
show_contents()
