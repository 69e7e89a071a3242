//! Swizzles of a matrix, such as `m._m03_m13_m23`. glslang has them only within one row.

use super::{
    Lowering, Step, Storage, Value,
    expressions::ASSIGNMENTS,
    types::{Numeric, Shape, Type},
};

/// The index of each element that a swizzle names, counted row by row.
fn elements(swizzle: &str, matrix: Shape) -> Option<Vec<usize>> {
    let Shape::Matrix { rows, columns } = matrix else { return None };
    let element = |name: &str| {
        let (row, column) = match *name.as_bytes() {
            [b'm', row, column] => (row.checked_sub(b'0')?, column.checked_sub(b'0')?),
            [row, column] => (row.checked_sub(b'1')?, column.checked_sub(b'1')?),
            _ => return None,
        };
        (row < rows && column < columns).then(|| usize::from(row * columns + column))
    };
    let elements: Vec<_> =
        swizzle.strip_prefix('_')?.split('_').map(element).collect::<Option<_>>()?;
    (elements.len() <= 4).then_some(elements)
}

/// What a vector's swizzle, such as `zx`, picks from a list.
fn pick(swizzle: &str, list: &[usize]) -> Option<Vec<usize>> {
    let picked = |letter| list.get("xyzw".find(letter).or_else(|| "rgba".find(letter))?).copied();
    swizzle
        .chars()
        .map(picked)
        .collect::<Option<Vec<_>>>()
        .filter(|all| (1..=4).contains(&all.len()))
}

impl Lowering<'_> {
    /// Lowers the swizzle that was just taken, whose dot is at `dot`. An assignment to it is lowered too.
    pub(super) fn matrix_swizzle(
        &mut self,
        matrix: Numeric,
        base: Value,
        dot: usize,
        swizzle: &str,
    ) -> Step<Value> {
        let Some(mut elements) = elements(swizzle, matrix.shape) else {
            return Ok(Value::new(Type::Unknown, self.cursor.since(base.range.start)));
        };
        while self.cursor.peek() == "."
            && let Some(picked) = pick(self.cursor.ahead(1).text, &elements)
        {
            self.cursor.position += 2;
            elements = picked;
        }
        let (range, selector) = (self.cursor.since(base.range.start), self.cursor.since(dot));
        let ty = matrix.scalar.with(Shape::vector(elements.len() as u8));

        let columns = usize::from(matrix.row().shape.count());
        if elements.iter().all(|element| element / columns == elements[0] / columns) {
            let row = &matrix.rows_of("")[elements[0] / columns];
            let letters: String =
                elements.iter().map(|element| ['x', 'y', 'z', 'w'][element % columns]).collect();
            self.edits.replace(selector, format!("{row}.{letters}"));
            return Ok(Value { ty: ty.into(), range, ..base });
        }

        let components = matrix.components_of("m");
        let named: Vec<&str> =
            elements.iter().map(|element| components[*element].as_str()).collect();
        let (matrix_name, gather) = (self.spell(matrix), format!("{ty}({})", named.join(", ")));
        if !ASSIGNMENTS.contains(&self.cursor.peek()) {
            let function = self.helpers.function(
                &ty.to_string(),
                &format!("{matrix_name} m"),
                &format!("return {gather};"),
            );
            self.edits.replace(selector, "");
            self.edits.wrap(&base.range, function + "(", ")");
            return Ok(Value { storage: Storage::Gathered, ..Value::new(ty, range) });
        }

        self.note_store(&base)?;
        let operator = self.cursor.take();
        let right = self.assignment()?;
        let range = self.cursor.since(range.start);
        if let Some(operand) = right.numeric()
            && let Some(update) = self.update(ty, operator.text.trim_end_matches('='), operand)
        {
            let stores = named.iter().zip(ty.components_of("a"));
            let stores: String =
                stores.map(|(element, part)| format!("{element} = {part}; ")).collect();
            let parameters = format!("inout {matrix_name} m, {} b", self.spell(operand));
            let body = format!("{ty} a = {gather}; {update} {stores}return a;");
            let function = self.helpers.function(&ty.to_string(), &parameters, &body);
            self.edits.replace(selector, "");
            self.call_in_place_of(&function, operator.range(), &range);
        }
        Ok(Value::new(ty, range))
    }
}
