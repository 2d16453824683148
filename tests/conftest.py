from rea_env import frozen

frozen.enforce()
