from afterword.agents.hook import main

main()
