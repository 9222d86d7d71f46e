from apab.cli import main

main()
