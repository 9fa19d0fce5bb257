/* For the archive: our constructors keep their order and run together, with none of a host's between them. */
SECTIONS { .init_array : { *(SORT(.init_array.*)) *(.init_array) } }
