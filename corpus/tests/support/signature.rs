//! The parameters of an LLVM function, found without the reader.

use radsat_ir::read::Family;

/// Splits a list at the commas outside brackets, up to the bracket that closes it.
fn items(list: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in list.char_indices() {
        depth += i32::from("(<[{".contains(letter)) - i32::from(")>]}".contains(letter));
        if depth < 0 || depth == 0 && letter == ',' {
            items.push(list[start..at].trim());
            start = at + 1;
        }
        if depth < 0 {
            break;
        }
    }
    items.retain(|item| !item.is_empty());
    items
}

/// The size and alignment of the type that the text starts with. This is apart from the reader's, so as to check it.
pub fn layout(text: &str, family: Family) -> (u64, u64) {
    if let Some(fields) = text.trim_start_matches('<').strip_prefix('{') {
        let is_packed = text.starts_with('<');
        let fields = items(fields)
            .into_iter()
            .map(|field| layout(field, family))
            .map(|(size, own)| (size, if is_packed { 1 } else { own }));
        let (end, alignment) = fields.fold((0u64, 1), |(end, most), (size, own)| {
            (end.next_multiple_of(own) + size, own.max(most))
        });
        return (end.next_multiple_of(alignment), alignment);
    }
    if let Some((count, element)) = text
        .strip_prefix(['<', '['])
        .and_then(|rest| rest.split_once(" x "))
    {
        let (size, alignment) = layout(element, family);
        let size = size * count.parse::<u64>().expect("it is a length");
        return if text.starts_with('<') {
            (size.next_power_of_two(), size.next_power_of_two())
        } else {
            (size, alignment)
        };
    }
    let size = match text.split([' ', '>', ']']).next().unwrap_or(text) {
        "half" => 2,
        "ptr" if family == Family::Si => {
            [8, 8, 4, 4, 8, 4, 4, 32, 16][address_space(text).unwrap_or(0)]
        }
        "ptr" | "float" => 4,
        "double" => 8,
        integer => integer[1..]
            .parse::<u64>()
            .expect("it is an integer type")
            .div_ceil(8)
            .next_power_of_two(),
    };
    (size, size)
}

/// The address space of the pointer type that the text starts with.
pub fn address_space(text: &str) -> Option<usize> {
    let number = text
        .strip_prefix("ptr")?
        .strip_prefix(" addrspace(")
        .and_then(|rest| rest.split_once(')'));
    number.map_or(Some(0), |(digits, _)| digits.parse().ok())
}

/// The text of each parameter of the first definition.
pub fn parameters(text: &str) -> Vec<&str> {
    let after_name = text
        .split_once("define ")
        .and_then(|(_, rest)| rest.split_once('@')?.1.split_once('('));
    after_name.map_or(Vec::new(), |(_, list)| items(list))
}
