import pytest


@pytest.fixture
def phone(device):
    return device("shop", "wallet")


def stock(phone, query):
    return phone.search_products(query=query)["items"][0]["stock"]


def test_only_searching_works_while_signed_out(phone):
    phone.sign_out_of_shop()
    assert [row["id"] for row in phone.search_products(query="scarf", max_price=50, in_stock=True)["items"]] == ["p318"]
    assert "signed out" in phone.refused("add_to_cart", product_id="p318")
    assert "Wrong" in phone.refused("sign_in_to_shop", email="noor.haddad@example.com", password="quince-harbor-48")
    signed_in = phone.sign_in_to_shop(email="Noor.Haddad@example.com", password="quince-Harbor-48")
    assert signed_in == {"email": "noor.haddad@example.com", "signed_in": True}
    assert phone.list_coupons()["total"] == 4


def test_the_latest_texted_code_signs_in(device):
    phone = device("shop", "messages")
    phone.sign_out_of_shop()
    codes = [text["text"][-7:-1] for text in phone.search_messages(query="Parcel & Pine verification")["items"]]
    assert "Wrong" in phone.refused("sign_in_to_shop", email="noor.haddad@example.com", password=codes[1])
    assert phone.sign_in_to_shop(email="noor.haddad@example.com", password=codes[0])["signed_in"]


def test_the_cart_holds_no_more_than_the_stock(phone):
    phone.add_to_cart(product_id="p114", quantity=2)
    assert "only 3" in phone.refused("add_to_cart", product_id="p114", quantity=2)
    assert phone.remove_from_cart(product_id="p114", quantity=1)["total"] == "21.95"
    assert phone.remove_from_cart(product_id="p114")["items"] == []
    assert "empty" in phone.refused("place_shop_order", ship_to="home")


def test_an_order_takes_the_stock_the_coupon_and_the_cart_and_cancelling_gives_back(phone):
    phone.add_to_cart(product_id="p114", quantity=3)
    phone.add_to_cart(product_id="p693")
    assert phone.view_cart(coupon="kitchen20", shipping="express")["total"] == "64.80"
    order = phone.place_shop_order(ship_to="home", coupon="kitchen20")
    assert (order["total"], stock(phone, "blue mug"), phone.view_cart()["items"]) == ("52.80", 0, [])
    assert "used up" in phone.refused("view_cart", coupon="KITCHEN20")
    phone.cancel_shop_order(order_id=order["id"])
    assert (stock(phone, "blue mug"), phone.list_coupons()["items"][1]["used"]) == (3, False)
    assert phone.list_bank_accounts()[0]["balance"] == "1842.60"


@pytest.mark.parametrize(
    ("product", "coupon", "cause"),
    [
        ("p318", "WINTER25", "expired"),
        ("p849", "KITCHEN20", "40.00"),
        ("p529", "KITCHEN20", "only for"),
        ("p318", "X", "no coupon"),
    ],
)
def test_a_coupon_that_does_not_apply_stops_the_order(phone, product, coupon, cause):
    phone.add_to_cart(product_id=product)
    assert cause in phone.refused("place_shop_order", ship_to="home", coupon=coupon)


def test_a_shipped_order_can_be_neither_cancelled_nor_returned_yet(phone):
    assert [order["status"] for order in phone.list_shop_orders()["items"]][:3] == [
        "processing",
        "shipped",
        "delivered",
    ]
    assert "shipped" in phone.refused("cancel_shop_order", order_id="so37")
    assert "shipped" in phone.refused("return_product", order_id="so37", product_id="p498")


def test_a_return_refunds_what_was_paid_for_what_is_left(phone):
    assert phone.return_product(order_id="so64", product_id="p725", quantity=2)["refund"] == "15.00"
    assert stock(phone, "filters") == 82
    assert "has 1" in phone.refused("return_product", order_id="so64", product_id="p725", quantity=2)
    assert "not in that order" in phone.refused("return_product", order_id="so64", product_id="p872")
    assert "2031-02-14" in phone.refused("return_product", order_id="so19", product_id="p580")


def test_some_products_cannot_be_returned(phone):
    phone.add_to_cart(product_id="p236")
    order = phone.place_shop_order(ship_to="work", shipping="express")["id"]
    phone.world.now = phone.world.now.replace(day=6)
    assert "cannot be returned" in phone.refused("return_product", order_id=order, product_id="p236")
