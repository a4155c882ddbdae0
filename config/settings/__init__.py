"""Every setting comes from a JIDE_ environment variable and has an embedded default."""

from config.settings.admin import *  # noqa: F403
from config.settings.api import *  # noqa: F403
from config.settings.core import *  # noqa: F403
from config.settings.database import *  # noqa: F403
from config.settings.embedding import *  # noqa: F403
from config.settings.llm import *  # noqa: F403
from config.settings.milvus import *  # noqa: F403
from config.settings.outbound import *  # noqa: F403
from config.settings.paths import *  # noqa: F403
from config.settings.serving import *  # noqa: F403
from config.settings.signin import *  # noqa: F403
