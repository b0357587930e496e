//! Everything that radsat takes on trust about the hardware. Nothing here has been seen on a GPU.

bitflags::bitflags! {
    /// Safe rules that a user who can test on hardware may lift.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Assumed: u8 {
        const OP3_IN_TRANS = 1;
        const CND_IN_TRANS = 2;
        const FLT_TO_INT_IN_TRANS = 4;
        const LDS_INC_DEC = 8;
    }
}

/// The rules that can be lifted: the flag, its name on the command line, and what lifting it assumes.
pub const OPTIONAL: [(Assumed, &str, &str); 4] = [
    (
        Assumed::OP3_IN_TRANS,
        "op3-in-trans",
        "three-operand instructions work in the trans slot of R600 and R700",
    ),
    (
        Assumed::CND_IN_TRANS,
        "cnd-in-trans",
        "CNDGT and CNDGE work in the trans slot",
    ),
    (
        Assumed::FLT_TO_INT_IN_TRANS,
        "flt-to-int-in-trans",
        "FLT_TO_INT works in Evergreen's trans slot",
    ),
    (
        Assumed::LDS_INC_DEC,
        "lds-inc-dec",
        "LDS_INC and LDS_DEC wrap as LLVM's uinc_wrap and udec_wrap do",
    ),
];

/// What the R600 family's instruction table and every proof rest on. Mesa's driver state gives the first four.
pub const STANDING: [(&str, &str); 7] = [
    (
        "flush",
        "float arithmetic rounds to nearest even, and flushes denormal operands and results to a zero of their sign",
    ),
    ("dx10-clamp", "the clamp modifier turns NaN into 0"),
    (
        "clause-temporaries",
        "registers 124 to 127 are clause temporaries",
    ),
    (
        "prefer-vector",
        "an instruction that can go in any slot takes its channel's vector slot if that is free",
    ),
    (
        "muladd",
        "MULADD_IEEE is a rounded multiply followed by a rounded add",
    ),
    (
        "nan-bits",
        "which NaN an operation gives, and which zero MIN_DX10, MAX_DX10 and clamp give of two, does not matter",
    ),
    (
        "cmp-store",
        "LDS_CMP_STORE is LDS_CMP_XCHG_RET without the result",
    ),
];

/// The same for Southern Islands.
pub const STANDING_SI: [(&str, &str); 7] = [
    (
        "mode",
        "the loader sets the float mode that the object declares, with DX10_CLAMP",
    ),
    (
        "nan-bits",
        "which NaN an operation gives, and which zero a minimum, maximum or clamp gives of two, does not matter",
    ),
    (
        "inline-bits",
        "in an instruction on single words, an inline constant is a pattern of bits",
    ),
    (
        "find-bit",
        "the instructions that find a bit give -1 for zero",
    ),
    (
        "pointers",
        "a pointer has 48 bits, so that it can be the base of a descriptor",
    ),
    (
        "images",
        "an image's descriptor has the dimensions that the source's call names",
    ),
    (
        "scalar-cache",
        "the scalar cache is right for constant memory, and for what a kernel reads before its first write",
    ),
];

impl Assumed {
    pub fn named(name: &str) -> Option<Assumed> {
        OPTIONAL
            .iter()
            .find(|entry| entry.1 == name)
            .map(|entry| entry.0)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        OPTIONAL
            .iter()
            .filter(move |entry| self.contains(entry.0))
            .map(|entry| entry.1)
    }
}
