/-- The scalars. Division is total: `1 / 0 = 0`. -/
class OrderedField (𝕂 : Type) extends
  Field 𝕂, LE 𝕂, LT 𝕂, Std.IsLinearOrder 𝕂, Std.LawfulOrderLT 𝕂, OrderedRing 𝕂
variable {𝕂 : Type} [OrderedField 𝕂]
instance : IntCast 𝕂 := Ring.intCast
instance : Inhabited 𝕂 := ⟨0⟩
open Classical in instance : Max 𝕂 := maxOfLe
open Classical in instance : Min 𝕂 := minOfLe
-- These instances only shorten Lean's search.
instance : HAdd 𝕂 𝕂 𝕂 := inferInstance
instance : HSub 𝕂 𝕂 𝕂 := inferInstance
instance : HMul 𝕂 𝕂 𝕂 := inferInstance
instance : Neg 𝕂 := inferInstance
instance : LE 𝕂 := inferInstance
instance : LT 𝕂 := inferInstance
instance {n : Nat} : OfNat 𝕂 n := inferInstance

/-- An inner-product space other than `{0}`, of any dimension. The laws of `•` follow from these. -/
class Space (𝕂 : outParam Type) [OrderedField 𝕂] (𝕍 : Type) extends AddCommGroup 𝕍, SMul 𝕂 𝕍 where
  inner : 𝕍 → 𝕍 → 𝕂
  symmetric (u v : 𝕍) : inner u v = inner v u
  additive (u v w : 𝕍) : inner u (v + w) = inner u v + inner u w
  homogeneous (c : 𝕂) (u v : 𝕍) : inner u (c • v) = c * inner u v
  definite (v : 𝕍) : v = 0 ∨ inner v v > 0
  dimension : ∃ v : 𝕍, v ≠ 0
variable {𝕍 : Type} [Space 𝕂 𝕍]
notation "⟪" u ", " v "⟫" => Space.inner u v
macro:max "‖" v:term "‖²" : term => `(⟪$v, $v⟫)
instance : Inhabited 𝕍 := ⟨0⟩

def abs {α : Type} [Max α] [Neg α] (a : α) : α := max a (-a)

open Classical in
def ifThenElse {α : Type} (test : Prop) (a b : α) : α := if test then a else b

def mask {α : Type} [OfNat α 0] (test : Prop) (a : α) : α := ifThenElse test a 0

/-- Combines `first` with `f lo`, ..., `f hi`, from the left. -/
def fold {α : Type} (op : α → α → α) (first : α) (lo hi : Int) (f : Int → α) : α :=
  Nat.rec first (fun i before => op before (f (lo + i))) (hi + 1 - lo).toNat

def sum {α : Type} [Add α] [OfNat α 0] (lo hi : Int) (f : Int → α) : α := fold (· + ·) 0 lo hi f
macro "∑ " k:ident " ∈ " "[" lo:term ", " hi:term "]" ", " body:term:67 : term => `(sum $lo $hi fun $k => $body)

def prod {α : Type} [Mul α] [OfNat α 1] (lo hi : Int) (f : Int → α) : α := fold (· * ·) 1 lo hi f
macro "∏ " k:ident " ∈ " "[" lo:term ", " hi:term "]" ", " body:term:67 : term => `(prod $lo $hi fun $k => $body)

def greatest {α : Type} [Max α] (lo hi : Int) (f : Int → α) : α := fold max (f lo) lo hi f

def least {α : Type} [Min α] (lo hi : Int) (f : Int → α) : α := fold min (f lo) lo hi f

class Floor (𝕂 : Type) [OrderedField 𝕂] where
  floor : 𝕂 → Int
  bounds (t : 𝕂) : (floor t : 𝕂) ≤ t ∧ t < (floor t : 𝕂) + 1

abbrev floor [Floor 𝕂] (t : 𝕂) : Int := Floor.floor t

def ceil [Floor 𝕂] (t : 𝕂) : Int := -floor (-t)

class Sqrt (𝕂 : Type) [OrderedField 𝕂] where
  sqrt : 𝕂 → 𝕂
  root (t : 𝕂) : t ≥ 0 → sqrt t ≥ 0 ∧ sqrt t * sqrt t = t

abbrev sqrt [Sqrt 𝕂] (t : 𝕂) : 𝕂 := Sqrt.sqrt t

def norm [Sqrt 𝕂] (v : 𝕍) : 𝕂 := sqrt ⟪v, v⟫
macro:max "‖" v:term "‖" : term => `(norm $v)

def factorial : Nat → Nat
  | 0 => 1
  | n + 1 => (n + 1) * factorial n

/-- The Taylor polynomial of `exp` at 0. -/
def taylor (t : 𝕂) : Nat → 𝕂
  | 0 => 1
  | n + 1 => taylor t n + t ^ (n + 1) / OfNat.ofNat (factorial (n + 1))

class Exp (𝕂 : Type) [OrderedField 𝕂] where
  exp : 𝕂 → 𝕂
  log : 𝕂 → 𝕂
  homomorphism (a b : 𝕂) : exp (a + b) = exp a * exp b
  above (t : 𝕂) (degree : Nat) : degree % 2 = 1 → exp t ≥ taylor t degree
  logarithm (t : 𝕂) : t > 0 → exp (log t) = t

abbrev exp [Exp 𝕂] (t : 𝕂) : 𝕂 := Exp.exp t

abbrev log [Exp 𝕂] (t : 𝕂) : 𝕂 := Exp.log t

/-- Powers whose exponent need not be an integer. -/
class Power (𝕂 : Type) [OrderedField 𝕂] [Exp 𝕂] where
  power : 𝕂 → 𝕂 → 𝕂
  integral (base : 𝕂) (n : Int) : power base n = base ^ n
  positive (base t : 𝕂) : base > 0 → power base t = exp (t * log base)
  vanishing (base t : 𝕂) : base = 0 ∧ t > 0 → power base t = 0

abbrev power [Exp 𝕂] [Power 𝕂] (base t : 𝕂) : 𝕂 := Power.power base t

/-- `Derivative f f' D`: by the rules of calculus, `f` has the derivative `f' t` at each `t` where `D t` holds. -/
inductive Derivative [Sqrt 𝕂] [Exp 𝕂] : (𝕂 → 𝕂) → (𝕂 → 𝕂) → (𝕂 → Prop) → Prop
  | ofConstant (c : 𝕂) : Derivative (fun _ => c) (fun _ => 0) (fun _ => True)
  | ofVariable : Derivative (fun t => t) (fun _ => 1) (fun _ => True)
  | ofNeg {f f' D} : Derivative f f' D → Derivative (fun t => -f t) (fun t => -f' t) D
  | ofAdd {f f' D g g' E} : Derivative f f' D → Derivative g g' E →
      Derivative (fun t => f t + g t) (fun t => f' t + g' t) (fun t => D t ∧ E t)
  | ofSub {f f' D g g' E} : Derivative f f' D → Derivative g g' E →
      Derivative (fun t => f t - g t) (fun t => f' t - g' t) (fun t => D t ∧ E t)
  | ofMul {f f' D g g' E} : Derivative f f' D → Derivative g g' E →
      Derivative (fun t => f t * g t) (fun t => f' t * g t + f t * g' t) (fun t => D t ∧ E t)
  | ofDiv {f f' D g g' E} : Derivative f f' D → Derivative g g' E →
      Derivative (fun t => f t / g t) (fun t => (f' t - f t / g t * g' t) / g t) (fun t => D t ∧ E t ∧ g t ≠ 0)
  | ofExp {f f' D} : Derivative f f' D → Derivative (fun t => exp (f t)) (fun t => exp (f t) * f' t) D
  | ofLog {f f' D} : Derivative f f' D →
      Derivative (fun t => log (f t)) (fun t => f' t / f t) (fun t => D t ∧ f t > 0)
  | ofSqrt {f f' D} : Derivative f f' D →
      Derivative (fun t => sqrt (f t)) (fun t => f' t / (sqrt (f t) * 2)) (fun t => D t ∧ f t > 0)

class MeanValue (𝕂 : Type) [OrderedField 𝕂] [Sqrt 𝕂] [Exp 𝕂] : Prop where
  witness (a b : 𝕂) {f f' : 𝕂 → 𝕂} {D : 𝕂 → Prop} : Derivative f f' D →
    a < b ∧ (∀ t, a ≤ t ∧ t ≤ b → D t) → ∃ t, a < t ∧ t < b ∧ f b - f a = (b - a) * f' t

theorem inner_comm {u v : 𝕍} : ⟪u, v⟫ = ⟪v, u⟫ := Space.symmetric u v

theorem inner_add {u v w : 𝕍} : ⟪u, v + w⟫ = ⟪u, v⟫ + ⟪u, w⟫ := Space.additive u v w

theorem inner_smul {c : 𝕂} {u v : 𝕍} : ⟪u, c • v⟫ = c * ⟪u, v⟫ := Space.homogeneous c u v

theorem inner_zero {u : 𝕍} : ⟪u, (0 : 𝕍)⟫ = 0 := by
  have h := inner_add (u := u) (v := 0) (w := 0)
  rw [AddCommMonoid.add_zero] at h
  grind only

/-- A map from `𝕎` to `𝕍` with a transpose; such a map is linear. `A • v` applies it, and `1` is the identity. -/
structure Matrix (𝕍 : Type) (𝕎 : Type := 𝕍) [Space 𝕂 𝕍] [Space 𝕂 𝕎] where
  map : 𝕎 → 𝕍
  adjoint : 𝕍 → 𝕎
  law (u : 𝕍) (v : 𝕎) : ⟪u, map v⟫ = ⟪adjoint u, v⟫
variable {𝕌 𝕎 : Type} [Space 𝕂 𝕌] [Space 𝕂 𝕎]
def Matrix.transpose (A : Matrix 𝕍 𝕎) : Matrix 𝕎 𝕍 :=
  ⟨A.adjoint, A.map, fun u v => by rw [inner_comm, ← A.law, inner_comm]⟩
postfix:max "ᵀ" => Matrix.transpose
/-- The product `a bᵀ`. -/
def outer (a : 𝕍) (b : 𝕎) : Matrix 𝕍 𝕎 :=
  ⟨fun v => ⟪b, v⟫ • a, fun u => ⟪u, a⟫ • b, fun u v => by
    rw [inner_smul, inner_comm (u := _ • b), inner_smul, inner_comm (u := v), CommSemiring.mul_comm]⟩
instance : HSMul (Matrix 𝕍 𝕎) 𝕎 𝕍 := ⟨Matrix.map⟩
instance : One (Matrix 𝕍) := ⟨⟨id, id, fun _ _ => rfl⟩⟩
instance : HMul (Matrix 𝕌 𝕍) (Matrix 𝕍 𝕎) (Matrix 𝕌 𝕎) where
  hMul A B := ⟨fun v => A.map (B.map v), fun u => B.adjoint (A.adjoint u), fun u v => by rw [A.law, B.law]⟩
instance : Add (Matrix 𝕍 𝕎) where
  add A B := ⟨fun v => A.map v + B.map v, fun u => A.adjoint u + B.adjoint u, fun u v => by
    rw [inner_add, A.law, B.law, inner_comm (u := _ + _), inner_add, inner_comm (u := v), inner_comm (u := v)]⟩
instance : SMul 𝕂 (Matrix 𝕍 𝕎) where
  smul c A := ⟨fun v => c • A.map v, fun u => c • A.adjoint u, fun u v => by
    rw [inner_smul, A.law, inner_comm (u := c • _), inner_smul, inner_comm]⟩
instance : Zero (Matrix 𝕍 𝕎) := ⟨outer 0 0⟩
instance : Neg (Matrix 𝕍 𝕎) := ⟨fun A => (-1 : 𝕂) • A⟩
instance : Sub (Matrix 𝕍 𝕎) := ⟨fun A B => A + -B⟩
instance : Inhabited (Matrix 𝕍 𝕎) := ⟨0⟩

open Classical in
/-- The two-sided inverse, or 0 if there is none. -/
def inverse (A : Matrix 𝕍) : Matrix 𝕍 :=
  if h : ∃ B : Matrix 𝕍, A * B = 1 ∧ B * A = 1 then h.choose else 0

/-- A choice of vectors. Only `HasDimension` says anything about them. -/
class Coordinates (𝕍 : Type) where
  basis : Int → 𝕍

abbrev basis (𝕍 : Type) [Coordinates 𝕍] (i : Int) : 𝕍 := Coordinates.basis i

/-- `basis 𝕍 1`, ..., `basis 𝕍 n` is an orthonormal basis. -/
def HasDimension (𝕍 : Type) [Space 𝕂 𝕍] [Coordinates 𝕍] (n : Int) : Prop :=
  n ≥ 1 ∧
  (∀ i j : Int, (1 ≤ i ∧ i ≤ n) ∧ 1 ≤ j ∧ j ≤ n → ⟪basis 𝕍 i, basis 𝕍 j⟫ = ifThenElse (i = j) 1 0) ∧
  (1 : Matrix 𝕍) = sum 1 n fun i => outer (basis 𝕍 i) (basis 𝕍 i)

/-- In finite dimension, a square matrix that has no inverse has a null vector. -/
class RankNullity (𝕍 : Type) [Space 𝕂 𝕍] [Coordinates 𝕍] : Prop where
  alternative (n : Int) (A : Matrix 𝕍) : HasDimension 𝕍 n →
    (A * inverse A = 1 ∧ inverse A * A = 1) ∨ ∃ v : 𝕍, v ≠ 0 ∧ A • v = 0

/-- In finite dimension, a quadratic form attains its maximum on the unit sphere. -/
class Rayleigh (𝕍 : Type) [Space 𝕂 𝕍] [Coordinates 𝕍] where
  maximum : Matrix 𝕍 → 𝕂
  attained (n : Int) (A : Matrix 𝕍) : HasDimension 𝕍 n →
    (∀ v : 𝕍, ⟪v, A • v⟫ ≤ maximum A * ⟪v, v⟫) ∧ ∃ v : 𝕍, ⟪v, v⟫ = 1 ∧ ⟪v, A • v⟫ = maximum A

abbrev rayleigh [Coordinates 𝕍] [Rayleigh 𝕍] (A : Matrix 𝕍) : 𝕂 := Rayleigh.maximum A

/-- `G` is an equivalence. It stands for the σ-algebra that cannot distinguish related outcomes. -/
def IsPartition {Ω : Type} (G : Ω → Ω → Prop) : Prop := (∀ a, G a a) ∧ ∀ a b c, G a b ∧ G a c → G b c

/-- `mean G ω X` is the conditional expectation of `X` given `G`, at the outcome `ω`. -/
class Probability (𝕂 : outParam Type) [OrderedField 𝕂] (Ω : Type) extends Inhabited Ω where
  mean : (Ω → Ω → Prop) → Ω → (Ω → 𝕂) → 𝕂
  additive (G ω) (X Y : Ω → 𝕂) : (mean G ω fun a => X a + Y a) = mean G ω X + mean G ω Y
  homogeneous (G ω) (c : 𝕂) (X : Ω → 𝕂) : (mean G ω fun a => c * X a) = c * mean G ω X
  unit (G ω) : (mean G ω fun _ => 1) = 1
  sign (G ω) (X : Ω → 𝕂) : IsPartition G →
    ((∀ a, G ω a → X a ≥ 0) → mean G ω X ≥ 0) ∧ ((∀ a, G ω a → X a > 0) → mean G ω X > 0)
  measurable (G a b) (X : Ω → 𝕂) : IsPartition G ∧ G a b → mean G a X = mean G b X
  tower (G H ω) (X : Ω → 𝕂) : IsPartition G ∧ IsPartition H ∧ (∀ a b, H a b → G a b) →
    (mean G ω fun a => mean H a X) = mean G ω X
variable {Ω : Type} [Probability 𝕂 Ω]
abbrev conditional (G : Ω → Ω → Prop) (ω : Ω) (X : Ω → 𝕂) : 𝕂 := Probability.mean G ω X
abbrev expectation (X : Ω → 𝕂) : 𝕂 := conditional (fun _ _ => True) default X

/-- Random vectors have expectations, which their inner products determine. -/
class RandomVectors (Ω 𝕍 : Type) [Probability 𝕂 Ω] [Space 𝕂 𝕍] where
  mean : (Ω → Ω → Prop) → Ω → (Ω → 𝕍) → 𝕍
  law (G ω) (u : 𝕍) (X : Ω → 𝕍) : ⟪u, mean G ω X⟫ = conditional G ω fun a => ⟪u, X a⟫
abbrev vectorConditional [RandomVectors Ω 𝕍] (G : Ω → Ω → Prop) (ω : Ω) (X : Ω → 𝕍) : 𝕍 :=
  RandomVectors.mean 𝕂 G ω X
abbrev vectorExpectation [RandomVectors Ω 𝕍] (X : Ω → 𝕍) : 𝕍 := vectorConditional (fun _ _ => True) default X

def matrixConditional [RandomVectors Ω 𝕍] [RandomVectors Ω 𝕎] (G : Ω → Ω → Prop) (ω : Ω) (A : Ω → Matrix 𝕍 𝕎) :
    Matrix 𝕍 𝕎 :=
  ⟨fun v => vectorConditional G ω fun a => (A a).map v, fun u => vectorConditional G ω fun a => (A a).adjoint u,
    fun u v => by
      rw [inner_comm (v := v), RandomVectors.law, RandomVectors.law]
      exact congrArg _ (funext fun a => ((A a).law u v).trans inner_comm)⟩
abbrev matrixExpectation [RandomVectors Ω 𝕍] [RandomVectors Ω 𝕎] (A : Ω → Matrix 𝕍 𝕎) : Matrix 𝕍 𝕎 :=
  matrixConditional (fun _ _ => True) default A
