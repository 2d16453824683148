from rea_env.cli.main import main

main()
