--- !ELF
FileHeader:
  Class:           ELFCLASS64
  Data:            ELFDATA2LSB
  OSABI:           ELFOSABI_GNU
  Type:            ET_REL
  Machine:         EM_X86_64
Sections:
  - Name:            .text
    Type:            SHT_PROGBITS
    Flags:           [ SHF_ALLOC, SHF_EXECINSTR ]
    AddressAlign:    0x10
    Content:         53488B0D0000000064488B01488D501064483B5108771B644889110F189000800000488D0D00000000488908488978085BC34889FBBF10000000E8000000004889DFEBDE6666662E0F1F84000000000041574156534883EC104889D34989F6E8000000004C8B3D000000004989074C89F7E8000000004889442408FFD3488B442408498B0F488B4008480341084883C4105B415E415FC3
  - Name:            gc_mlir_collector
    Type:            SHT_PROGBITS
    Flags:           [ SHF_WRITE, SHF_ALLOC, SHF_GNU_RETAIN ]
    AddressAlign:    0x8
    Content:         '01000000020000000000000000000000'
  - Name:            .rodata
    Type:            SHT_PROGBITS
    Flags:           [ SHF_ALLOC ]
    AddressAlign:    0x8
    Content:         '0100000010000000000000000000000000000000'
  - Name:            gc_mlir_roots
    Type:            SHT_PROGBITS
    Flags:           [ SHF_WRITE, SHF_ALLOC ]
    AddressAlign:    0x8
    Content:         '0000000000000000'
  - Name:            .note.GNU-stack
    Type:            SHT_PROGBITS
    AddressAlign:    0x1
  - Name:            .eh_frame
    Type:            SHT_X86_64_UNWIND
    Flags:           [ SHF_ALLOC ]
    AddressAlign:    0x8
    Content:         1400000000000000017A5200017810011B0C070890010000180000001C000000000000004400000000410E108302700E08410E103000000038000000000000004700000000420E10420E18410E20440E3083048E038F02780E20410E18420E10420E080000000000
  - Name:            gc_mlir_maps
    Type:            SHT_PROGBITS
    Flags:           [ SHF_ALLOC, SHF_GNU_RETAIN ]
    AddressAlign:    0x4
    Content:         47434D013400000000000000C301912204000000020000003F00000064000000760000007D000000000000000000010000022201
  - Name:            .rela.text
    Type:            SHT_RELA
    Flags:           [ SHF_INFO_LINK ]
    Link:            .symtab
    AddressAlign:    0x8
    Info:            .text
    Relocations:
      - Offset:          0x4
        Symbol:          gc_mlir_mutator
        Type:            R_X86_64_GOTTPOFF
        Addend:          -4
      - Offset:          0x25
        Symbol:          .rodata
        Type:            R_X86_64_PC32
        Addend:          -4
      - Offset:          0x3B
        Symbol:          gc_mlir_allocate_slow
        Type:            R_X86_64_PLT32
        Addend:          -4
      - Offset:          0x60
        Symbol:          box
        Type:            R_X86_64_PLT32
        Addend:          -4
      - Offset:          0x67
        Symbol:          kept
        Type:            R_X86_64_REX_GOTPCRELX
        Addend:          -4
      - Offset:          0x72
        Symbol:          box
        Type:            R_X86_64_PLT32
        Addend:          -4
  - Name:            .relagc_mlir_collector
    Type:            SHT_RELA
    Flags:           [ SHF_INFO_LINK ]
    Link:            .symtab
    AddressAlign:    0x8
    Info:            gc_mlir_collector
    Relocations:
      - Offset:          0x8
        Symbol:          gc_mlir_mmtk
        Type:            R_X86_64_64
  - Name:            .rela.eh_frame
    Type:            SHT_RELA
    Flags:           [ SHF_INFO_LINK ]
    Link:            .symtab
    AddressAlign:    0x8
    Info:            .eh_frame
    Relocations:
      - Offset:          0x20
        Symbol:          .text
        Type:            R_X86_64_PC32
      - Offset:          0x3C
        Symbol:          .text
        Type:            R_X86_64_PC32
        Addend:          80
  - Name:            .relagc_mlir_maps
    Type:            SHT_RELA
    Flags:           [ SHF_INFO_LINK ]
    Link:            .symtab
    AddressAlign:    0x8
    Info:            gc_mlir_maps
    Relocations:
      - Offset:          0x8
        Symbol:          .text
        Type:            R_X86_64_PC32
  - Type:            SectionHeaderTable
    Sections:
      - Name:            .text
      - Name:            .rela.text
      - Name:            gc_mlir_collector
      - Name:            .relagc_mlir_collector
      - Name:            .rodata
      - Name:            gc_mlir_roots
      - Name:            .note.GNU-stack
      - Name:            .eh_frame
      - Name:            .rela.eh_frame
      - Name:            gc_mlir_maps
      - Name:            .relagc_mlir_maps
      - Name:            .symtab
      - Name:            .strtab
      - Name:            .shstrtab
Symbols:
  - Name:            LLVMDialectModule
    Type:            STT_FILE
    Index:           SHN_ABS
  - Name:            .text
    Type:            STT_SECTION
    Section:         .text
  - Name:            Box
    Type:            STT_OBJECT
    Section:         .rodata
    Size:            0x14
  - Name:            .rodata
    Type:            STT_SECTION
    Section:         .rodata
  - Name:            gc_mlir_mmtk
    Binding:         STB_GLOBAL
  - Name:            box
    Type:            STT_FUNC
    Section:         .text
    Binding:         STB_GLOBAL
    Size:            0x44
  - Name:            gc_mlir_mutator
    Type:            STT_TLS
    Binding:         STB_GLOBAL
  - Name:            gc_mlir_allocate_slow
    Binding:         STB_GLOBAL
  - Name:            sum_across
    Type:            STT_FUNC
    Section:         .text
    Binding:         STB_GLOBAL
    Value:           0x50
    Size:            0x47
  - Name:            kept
    Type:            STT_OBJECT
    Section:         gc_mlir_roots
    Binding:         STB_GLOBAL
    Size:            0x8
...
