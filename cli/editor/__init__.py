"""Help while a rulebook is being written: one service, for the workbench and for `odds lsp`."""
