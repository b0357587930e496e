//! What accepted programs do, and the shapes that the back end relies on.

mod llvm_support;

use itertools::iproduct;
use llvm_support::{OPTIONS, OUT, function, run, words, world};
use radsat_ir::effect::{Action, ExportKind, Space};
use radsat_ir::interpret::interpret;
use radsat_ir::program::{Stmt, statements};
use radsat_ir::read::{FloatMode, ReadOptions};
use radsat_ir::{Function, Op, Permits, Prim};

fn kernel(parameters: &str, body: &str, rest: &str) -> Function {
    function(&format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, {parameters}) {{\n{body}\nret void\n}}\n{rest}"
    ))
}

/// Each effect's operands.
fn operands(function: &Function) -> Vec<String> {
    let show = |args: &[radsat_ir::Term]| {
        args.iter()
            .map(|&arg| function.terms.show(arg, 8))
            .collect::<Vec<_>>()
            .join(", ")
    };
    function
        .effects()
        .map(|effect| show(&effect.args))
        .collect()
}

#[test]
fn old_and_new_syntax() {
    let text = include_str!("llvm_support/syntax.ll");
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let function = function(&text);
        assert_eq!(
            (&*function.name, function.signature.local_bytes),
            ("the kernel", 8)
        );
        assert_eq!(run(&function, &[1], 2), [3, 77 + 0x5c]);
        assert_eq!(run(&function, &[2], 2), [0, 0]);
    }
}

#[test]
fn nested_loops_with_several_exits_and_returns() {
    let search = "define i32 @search(i32 %n) {
        entry: br label %outer
        outer: %i = phi i32 [1, %entry], [%i1, %step]
               br label %inner
        inner: %j = phi i32 [1, %outer], [%j1, %again]
               %product = mul i32 %i, %j
               %hit = icmp eq i32 %product, %n
               br i1 %hit, label %found, label %again
        again: %j1 = add i32 %j, 1
               %more = icmp ule i32 %j1, %i
               br i1 %more, label %inner, label %step
        step:  %i1 = add i32 %i, 1
               switch i32 %i1, label %outer [i32 7, label %none]
        found: %tens = mul i32 %i, 10
               %r = add i32 %tens, %j
               ret i32 %r
        none:  ret i32 %product
    }";
    let function = kernel(
        "i32 %n",
        "%r = call i32 @search(i32 %n)\nstore i32 %r, ptr addrspace(1) %out",
        search,
    );
    assert_eq!(
        [1, 6, 12, 25, 7].map(|n| run(&function, &[n], 1)[0]),
        [11, 32, 43, 55, 36]
    );
}

#[test]
fn a_branch_into_a_diamond_runs_each_store_once() {
    let body = "%a = trunc i32 %n to i1\n%b = icmp ugt i32 %n, 1
        br i1 %a, label %test, label %right
        test:  br i1 %b, label %left, label %right
        left:  store i32 10, ptr addrspace(1) %out\nbr label %end
        right: %x = phi i32 [20, %0], [30, %test]\nstore i32 %x, ptr addrspace(1) %out\nbr label %end
        end:";
    let function = kernel("i32 %n", body, "");
    assert_eq!(
        [0, 1, 2, 3].map(|n| run(&function, &[n], 1)[0]),
        [20, 30, 20, 10]
    );
    assert_eq!(function.effects().count(), 2);
}

#[test]
fn copies_touch_exactly_their_bytes_at_every_alignment() {
    let types = [
        ("i8", 1),
        ("i16", 2),
        ("<3 x i8>", 3),
        ("<24 x i1>", 3),
        ("i48", 6),
        ("<3 x i32>", 12),
        ("<5 x i32>", 20),
    ];
    let spaces = [
        (1, Space::Global),
        (3, Space::Local),
        (9, Space::Constant(1)),
    ];
    for ((ty, size), align, (from, source), (to, target)) in
        iproduct!(types, [1, 2, 4, 16], spaces, [spaces[0], spaces[1]])
    {
        let body = format!(
            "%v = load {ty}, ptr addrspace({from}) %a, align {align}\nstore {ty} %v, ptr addrspace({to}) %b, align {align}"
        );
        let function = kernel(
            &format!("ptr addrspace({from}) %a, ptr addrspace({to}) %b"),
            &body,
            "",
        );
        let (a, b) = (256 + 3 * align, 512 + 5 * align);
        let mut world = world(1, &[a, b]);
        let byte = |at: u32| {
            if (b..b + size).contains(&at) {
                (source, at - b + a)
            } else {
                (target, at)
            }
        };
        let expected: Vec<u32> = (500..640)
            .map(byte)
            .map(|(space, at)| world.read(space, at.into(), 1))
            .collect();
        interpret(&function, &mut world).unwrap();
        assert_eq!(
            (500..640)
                .map(|at| world.read(target, at, 1))
                .collect::<Vec<_>>(),
            expected,
            "{body}"
        );
    }
}

#[test]
fn constants_stay_outermost_in_addresses() {
    let body =
        "%j = add i32 %i, 2\n%p = getelementptr [4 x i32], ptr addrspace(1) %out, i32 1, i32 %j
        %v = load i32, ptr addrspace(1) %p\n%q = getelementptr i32, ptr addrspace(1) %out, i32 -3
        store i32 %v, ptr addrspace(1) %q";
    let expected = [
        "(add (add CB0[2].y (shl CB0[2].z 0x2)) 0x18)",
        "(add (lshr CB0[2].y 0x2) 0xfffffffd), v0",
    ];
    assert_eq!(operands(&kernel("i32 %i", body, "")), expected);
}

#[test]
fn arguments_are_where_llc_puts_them() {
    let body = "%p = call ptr addrspace(7) @llvm.r600.implicitarg.ptr()\n%x = load i32, ptr addrspace(7) %p
        %y = extractelement <3 x i32> %w, i32 0\n%lane = extractelement <3 x i16> %v, i32 1\n%z = sext i16 %lane to i32
        store i32 %x, ptr addrspace(3) null\nstore i32 %y, ptr addrspace(3) null\nstore i32 %z, ptr addrspace(3) null";
    let function = kernel(
        "i8, <3 x i16> %v, <4 x i1>, <3 x i32> %w, i1, i48, i8",
        body,
        "",
    );
    assert_eq!(
        operands(&function),
        [
            "0x0, CB0[6].z",
            "0x0, CB0[4].y",
            "0x0, (sbfe CB0[2].w 0x10 0x10)"
        ]
    );
}

#[test]
fn every_atomic_serves_all_lanes() {
    type Update = fn(u32) -> u32;
    let updates: [(&str, Update); 7] = [
        ("add P, i32 5", |x| x + 5),
        ("umin P, i32 5", |x| x.min(5)),
        ("nand P, i32 6", |x| !(x & 6)),
        ("uinc_wrap P, i32 9", |x| if x >= 9 { 0 } else { x + 1 }),
        ("udec_wrap P, i32 1", |x| {
            if x == 0 || x > 1 { 1 } else { x - 1 }
        }),
        ("add P, i8 200", |x| x & !0xff | (x + 200) & 0xff),
        ("fadd P, float 1.5", |x| (f32::from_bits(x) + 1.5).to_bits()),
    ];
    for ((code, update), (number, space)) in
        iproduct!(updates, [(1, Space::Global), (3, Space::Local)])
    {
        let pointer = format!("ptr addrspace({number}) %p");
        let function = kernel(
            &pointer,
            &format!("%old = atomicrmw {} seq_cst", code.replace('P', &pointer)),
            "",
        );
        let mut world = world(5, &[64]);
        world.set_bytes(space, 64, &7u32.to_le_bytes());
        interpret(&function, &mut world).unwrap();
        assert_eq!(
            words(&world, space, 64, 1),
            [(0..5).fold(7, |x, _| update(x))],
            "{code}"
        );
        let loops = statements(&function.body)
            .into_iter()
            .filter(|stmt| matches!(stmt, Stmt::Loop(_)))
            .count();
        assert_eq!(loops, usize::from(!code.ends_with("i32 5")), "{code}");
    }
}

#[test]
fn a_pointer_keeps_its_object_through_a_loop() {
    let body = "br label %loop
        loop: %t = phi ptr addrspace(4) [@t, %0], [%t1, %loop]\n%g = phi ptr addrspace(4) [%in, %0], [%g1, %loop]
        %sum = phi i32 [0, %0], [%next, %loop]\n%x = load i32, ptr addrspace(4) %t\n%y = load i32, ptr addrspace(4) %g
        %product = mul i32 %x, %y\n%next = add i32 %sum, %product\n%t1 = getelementptr i32, ptr addrspace(4) %t, i32 1
        %g1 = getelementptr i32, ptr addrspace(4) %g, i32 1\n%done = icmp eq i32 %x, 100
        br i1 %done, label %end, label %loop
        end: store i32 %next, ptr addrspace(1) %out";
    let function = kernel(
        "ptr addrspace(4) %in",
        body,
        "@t = addrspace(4) constant [3 x i32] [i32 1, i32 10, i32 100]",
    );
    let mut world = world(1, &[64]);
    world.set_bytes(Space::Global, 64, &[3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0]);
    interpret(&function, &mut world).unwrap();
    assert_eq!(words(&world, Space::Global, OUT, 1), [123]);
}

#[test]
fn exports_come_once_at_the_end() {
    let function = function(
        "define amdgpu_ps void @main(<4 x float> inreg %r) {
            %x = extractelement <4 x float> %r, i32 0
            call void @llvm.AMDGPU.kill(float %x)
            %c = fcmp ogt float %x, 1.0
            call void @llvm.R600.store.swizzle(<4 x float> <float 1.0, float 1.0, float undef, float undef>, i32 2, i32 0)
            br i1 %c, label %then, label %end
        then:
            call void @llvm.r600.store.swizzle(<4 x float> <float 2.0, float undef, float 0.0, float poison>, i32 2, i32 0)
            br label %end
        end:
            ret void
        }",
    );
    let export = "(select (fgt R0.x 0x3f800000) 0x40000000 0x3f800000), 0x3f800000, 0x0, undef";
    assert_eq!(operands(&function), ["(fgt 0x0 R0.x)", export]);
    let action = Action::Export {
        kind: ExportKind::Pixel,
        index: 2,
    };
    assert!(matches!(function.body.last(), Some(Stmt::Effect(effect)) if effect.action == action));
}

#[test]
fn permissions_follow_flags_attributes_and_mode() {
    let text = r#"define void @k(ptr addrspace(1) %out, float %a, i1 %c) "no-nans-fp-math"="true" {
        %sum = fadd nsz float %a, %a
        %bare = select i1 %c, float %sum, float 1.0
        %marked = select ninf i1 %c, float %a, float %bare
        store float %marked, ptr addrspace(1) %out
        ret void
    }"#;
    let floats = |float: FloatMode| -> Vec<Op> {
        let function = radsat_read::llvm::read(text, &ReadOptions { float, ..OPTIONS })
            .unwrap()
            .remove(0);
        function
            .terms
            .nodes()
            .iter()
            .map(|node| node.op)
            .filter(|op| matches!(op, Op::Prim(p, _) if p.reads_floats()))
            .collect()
    };
    let source = [
        Op::Prim(Prim::FAdd, Permits::NNAN | Permits::NSZ),
        Op::Prim(Prim::Canon, Permits::NNAN | Permits::NINF),
    ];
    assert_eq!(floats(FloatMode::Source), source);
    assert_eq!(
        floats(FloatMode::Strict),
        [Op::Prim(Prim::FAdd, Permits::empty())]
    );
    assert_eq!(
        floats(FloatMode::Relaxed),
        [Prim::FAdd, Prim::Canon].map(|prim| Op::Prim(prim, Permits::FAST))
    );
}

#[test]
fn integer_constants_have_any_width_up_to_the_limit() {
    let stored = |ty: &str, literal: &str, count| {
        run(
            &kernel(
                "i32 %n",
                &format!("store {ty} {literal}, ptr addrspace(1) %out"),
                "",
            ),
            &[0],
            count,
        )
    };
    const ONES: u32 = u32::MAX;
    assert_eq!(
        stored("i256", "340282366920938463463374607431768211456", 8),
        [0, 0, 0, 0, 1, 0, 0, 0]
    );
    assert_eq!(
        stored("i192", "-340282366920938463463374607431768211457", 6),
        [ONES, ONES, ONES, ONES, !1, ONES]
    );
    assert_eq!(
        stored("i160", "u0x500000004000000030000000200000001", 5),
        [1, 2, 3, 4, 5]
    );
    assert_eq!(
        stored("i1024", &format!("u0x8{}", "0".repeat(255)), 32)[30..],
        [0, 1 << 31]
    );
    // The highest bit that is set is the sign.
    assert_eq!(stored("i64", "s0x05", 2), [-3i32 as u32, ONES]);
    let too_wide = format!("define i1024 @f() {{ ret i1024 u0x1{} }}", "0".repeat(256));
    assert!(
        radsat_read::llvm::read(&too_wide, &OPTIONS)
            .unwrap_err()
            .message
            .contains("i1024")
    );
}

fn nesting(block: &[Stmt]) -> usize {
    let inner = |stmt: &Stmt| {
        stmt.blocks()
            .into_iter()
            .flatten()
            .map(|inner| 1 + nesting(inner))
            .max()
    };
    block.iter().filter_map(inner).max().unwrap_or(0)
}

/// Step `n` stores its number and leaves for `target`, if the argument is `n` plus the trip.
fn chain_of_exits(steps: u32, target: &str) -> String {
    let step = |n| {
        let (next, arms) = (n + 1, [format!("%exit{n}"), format!("%step{}", n + 1)]);
        let (test, [first, second]) = if n % 3 == 0 {
            ("ne", [&arms[1], &arms[0]])
        } else {
            ("eq", [&arms[0], &arms[1]])
        };
        format!(
            "step{n}: %x{next} = add i32 %x{n}, {next}
             %c{n} = icmp {test} i32 %key, {n}
             br i1 %c{n}, label {first}, label {second}
             exit{n}: %old{n} = atomicrmw add ptr addrspace(1) %out, i32 %x{next} monotonic
             br label %{target}\n"
        )
    };
    let chain: String = (0..steps).map(step).collect();
    format!(
        "entry: store i32 0, ptr addrspace(1) %out
         br label %loop
         loop: %x0 = phi i32 [0, %entry], [%trip, %again]
         %key = sub i32 %n, %x0
         br label %step0
         {chain}step{steps}: %old = atomicrmw add ptr addrspace(1) %out, i32 100000 monotonic
         br label %again
         again: %trip = add i32 %x0, 1
         %more = icmp ult i32 %trip, 2
         br i1 %more, label %loop, label %end
         end:"
    )
}

#[test]
fn a_long_chain_of_exits_does_not_nest() {
    const STEPS: u32 = 70;
    for target in ["again", "end"] {
        let function = kernel("i32 %n", &chain_of_exits(STEPS, target), "");
        assert!(nesting(&function.body) <= 34, "{function}");
        for n in 0..STEPS + 2 {
            let mut expected = 0;
            for trip in 0..2 {
                let exit = n.checked_sub(trip).filter(|&key| key < STEPS);
                expected += exit.map_or(100_000, |key| trip + (key + 1) * (key + 2) / 2);
                if exit.is_some() && target == "end" {
                    break;
                }
            }
            assert_eq!(
                run(&function, &[n], 1),
                [expected],
                "{n}, leaving for {target}"
            );
        }
    }
}
