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
    Content:         41565350488B1D000000006448837B1000753064488B03488D481064483B4B08772E6448890B0F189000800000488D0D00000000488908488978084883C4085B415EC34989FEE8000000004C89F7EBC34889FBBF10000000E8000000004889DFEBCB66666666662E0F1F84000000000041574156534883EC104889D34989F6488B05000000006448837810007538E8000000004C8B3D000000004989074C89F7E8000000004889442408FFD3488B442408498B0F488B4008480341084883C4105B415E415FC34989FFE8000000004C89FFEBBB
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
  - Name:            .llvm_stackmaps
    Type:            SHT_PROGBITS
    Flags:           [ SHF_WRITE, SHF_ALLOC, SHF_GNU_RETAIN ]
    AddressAlign:    0x8
    Content:         0300000002000000000000000600000000000000000000001800000000000000020000000000000000000000000000002800000000000000040000000000000000EFCDAB000000004B0000000000030004000800000000000000000004000800000000000000000004000800000000000000000000000000000000000000000000EFCDAB000000005D0000000000030004000800000000000000000004000800000000000000000004000800000000000000000000000000000000000000000000EFCDAB00000000230000000000030004000800000000000000000004000800000000000000000004000800000000000000000000000000000000000000000000EFCDAB00000000350000000000030004000800000000000000000004000800000000000000000004000800000000000000000000000000000000000000000000EFCDAB000000003C0000000000050004000800000000000000000004000800000000000000000004000800000000000000000003000800070000000800000003000800070000000800000000000000000000000000000000EFCDAB000000005E00000000000300040008000000000000000000040008000000000000000000040008000000000000000000000000000000000000000000
  - Name:            .note.GNU-stack
    Type:            SHT_PROGBITS
    AddressAlign:    0x1
  - Name:            .eh_frame
    Type:            SHT_X86_64_UNWIND
    Flags:           [ SHF_ALLOC ]
    AddressAlign:    0x8
    Content:         1400000000000000017A5200017810011B0C070890010000280000001C000000000000006200000000420E10410E18410E2083038E027B0E18410E10420E08410E2000003000000048000000000000006300000000420E10420E18410E20440E3083048E038F0202470E20410E18420E10420E08410E3000
  - Name:            .rela.text
    Type:            SHT_RELA
    Flags:           [ SHF_INFO_LINK ]
    Link:            .symtab
    AddressAlign:    0x8
    Info:            .text
    Relocations:
      - Offset:          0x7
        Symbol:          gc_mlir_mutator
        Type:            R_X86_64_GOTTPOFF
        Addend:          -4
      - Offset:          0x30
        Symbol:          .rodata
        Type:            R_X86_64_PC32
        Addend:          -4
      - Offset:          0x47
        Symbol:          gc_mlir_poll_slow
        Type:            R_X86_64_PLT32
        Addend:          -4
      - Offset:          0x59
        Symbol:          gc_mlir_allocate_slow
        Type:            R_X86_64_PLT32
        Addend:          -4
      - Offset:          0x82
        Symbol:          gc_mlir_mutator
        Type:            R_X86_64_GOTTPOFF
        Addend:          -4
      - Offset:          0x8F
        Symbol:          box
        Type:            R_X86_64_PLT32
        Addend:          -4
      - Offset:          0x96
        Symbol:          kept
        Type:            R_X86_64_REX_GOTPCRELX
        Addend:          -4
      - Offset:          0xA1
        Symbol:          box
        Type:            R_X86_64_PLT32
        Addend:          -4
      - Offset:          0xCA
        Symbol:          gc_mlir_poll_slow
        Type:            R_X86_64_PLT32
        Addend:          -4
  - Name:            .rela.llvm_stackmaps
    Type:            SHT_RELA
    Flags:           [ SHF_INFO_LINK ]
    Link:            .symtab
    AddressAlign:    0x8
    Info:            .llvm_stackmaps
    Relocations:
      - Offset:          0x10
        Symbol:          .text
        Type:            R_X86_64_64
      - Offset:          0x28
        Symbol:          .text
        Type:            R_X86_64_64
        Addend:          112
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
      - Offset:          0x4C
        Symbol:          .text
        Type:            R_X86_64_PC32
        Addend:          112
  - Type:            SectionHeaderTable
    Sections:
      - Name:            .text
      - Name:            .rela.text
      - Name:            .rodata
      - Name:            gc_mlir_roots
      - Name:            .llvm_stackmaps
      - Name:            .rela.llvm_stackmaps
      - Name:            .note.GNU-stack
      - Name:            .eh_frame
      - Name:            .rela.eh_frame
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
  - Name:            __LLVM_StackMaps
    Section:         .llvm_stackmaps
  - Name:            box
    Type:            STT_FUNC
    Section:         .text
    Binding:         STB_GLOBAL
    Size:            0x62
  - Name:            gc_mlir_mutator
    Type:            STT_TLS
    Binding:         STB_GLOBAL
  - Name:            gc_mlir_poll_slow
    Binding:         STB_GLOBAL
  - Name:            gc_mlir_allocate_slow
    Binding:         STB_GLOBAL
  - Name:            sum_across
    Type:            STT_FUNC
    Section:         .text
    Binding:         STB_GLOBAL
    Value:           0x70
    Size:            0x63
  - Name:            kept
    Type:            STT_OBJECT
    Section:         gc_mlir_roots
    Binding:         STB_GLOBAL
    Size:            0x8
...
